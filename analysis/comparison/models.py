from django.db import models


class Comparison(models.Model):
    """One run of every way to predict a study's scores, on one split."""

    study = models.ForeignKey("annotation.Study", on_delete=models.CASCADE, related_name="comparisons")
    score_set = models.ForeignKey("analysis.ScoreSet", on_delete=models.CASCADE, related_name="comparisons")
    settings = models.JSONField(help_text="The backbones, the crops and the seed.")
    result = models.JSONField(help_text="The figures, and the names of the photos in each part of the split.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Comparison {self.pk} of {self.study.name}"
