from django.conf import settings
from django.db import models


class Batch(models.Model):
    """A researcher's photos on the Predict page. Clearing it makes a new row, so that no late job adds to that."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    choice = models.CharField(
        max_length=20, blank=True, help_text="`bundled`, `fast` or a stored model's id. Empty is the active model."
    )
    stopped = models.BooleanField(default=False, help_text="Scoring waits for the researcher's word.")

    class Meta:
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return f"The batch of {self.user}"

    @property
    def job_subject(self) -> str:
        return f"batch:{self.pk}"


class BatchPhoto(models.Model):
    """Its file is in storage before this row names it, and is no other row's."""

    batch = models.ForeignKey(Batch, on_delete=models.CASCADE, related_name="photos", db_index=False)
    name = models.CharField(max_length=500, help_text="Its id, as `howhard predict` would give it.")
    path = models.CharField(max_length=500, help_text="Below the folder or the zip that it came in.")
    content_hash = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    file_name = models.CharField(max_length=200)

    scored_by = models.CharField(max_length=200, blank=True, help_text="The model file that the rest came from.")
    score = models.FloatField(null=True)
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    unfamiliar = models.BooleanField(null=True)
    problem = models.TextField(blank=True, help_text="Why it has no score.")
    details = models.JSONField(default=dict, help_text="Its percentile, also in words, its reasons and its map.")
    embedding = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "name"], name="one_photo_a_name_in_a_batch")]

    def __str__(self) -> str:
        return self.name

    @property
    def thumbnail_name(self) -> str:
        return f"{self.file_name}.small"
