from django.db import models
from django.urls import reverse

from predictor.experiments.settings import EXPERIMENTS


class Experiment(models.Model):
    """One finished run of an experiment."""

    study = models.ForeignKey("annotation.Study", on_delete=models.CASCADE, related_name="experiments")
    kind = models.CharField(max_length=30)
    settings = models.JSONField()
    result = models.TextField(help_text="JSON, as text: PostgreSQL's own type would lose the order of keys.")
    simulated = models.BooleanField(default=False, help_text="Whether the study's scores were simulated.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.title} {self.pk}{' (simulated annotators)' if self.simulated else ''}"

    def get_absolute_url(self) -> str:
        return reverse("experiment-run", args=[self.study.slug, self.pk])

    @property
    def title(self) -> str:
        return EXPERIMENTS[self.kind].title
