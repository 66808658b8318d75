from decimal import Decimal

from django.db import models
from django.utils import timezone

from annotation.models.study import Study


class ProtocolVersion(models.Model):
    """A launched study's options, from one change to the next. They never change."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="protocol_versions")
    made_at = models.DateTimeField(default=timezone.now)
    hourly_rate = models.DecimalField(max_digits=9, decimal_places=2)
    reward = models.DecimalField(max_digits=9, decimal_places=2, null=True)
    corrected_reward = models.DecimalField(
        max_digits=9, decimal_places=2, null=True, help_text="Where the researcher says that `reward` was a slip."
    )
    currency = models.CharField(max_length=3, blank=True)
    consent_text = models.TextField()
    options = models.JSONField(help_text="The others, by name.")
    at_upgrade = models.BooleanField(default=False, help_text="Its people came before versions were kept.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"The protocol of {self.study} from {self.made_at:%Y-%m-%d %H:%M}"

    @property
    def true_reward(self) -> Decimal | None:
        return self.reward if self.corrected_reward is None else self.corrected_reward
