from django.db import models

from annotation.models.study import Study


class Erasure(models.Model):
    """What is left of an erased person: enough to know their id when a file brings it again, but not the id."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="erasures")
    # Its own, and not the installation's secret key, which a backup does not hold.
    salt = models.CharField(max_length=32)
    digests = models.JSONField(help_text="Of their pseudonym, and of the id that they came with.")

    def __str__(self) -> str:
        return f"An erasure from {self.study}"
