from django.db import models

from annotation.models import Study


class ClassifierResult(models.Model):
    """A classifier's average precision for each class, to set beside how hard people find it."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="classifier_results")
    source = models.CharField(max_length=1100)
    average_precision = models.JSONField(help_text="By class name, from 0 to 1.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.source
