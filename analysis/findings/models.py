from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver

from annotation.models import Enrolment, Study


class Finding(models.Model):
    """A cached result of analysis. It can always be computed again."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="findings")
    name = models.CharField(max_length=50)
    inputs = models.CharField(max_length=200, help_text="A hash of the versions of all that it depends on.")
    value = models.TextField(help_text="JSON, as text: PostgreSQL's own type would lose the order of keys.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_finding_a_name")]

    def __str__(self) -> str:
        return f"{self.name} of {self.study}"


@receiver(post_delete, sender=Enrolment)
def forget_findings(instance: Enrolment, **_: object) -> None:
    """Findings name people, so none may outlive an erasure."""
    Finding.objects.filter(study=instance.study_id).delete()
