from django.conf import settings
from django.db import models

from analysis.scores.models import ScoreSet
from annotation.models import Study
from predictor.cards import worse_than_the_mean
from predictor.recipes import RECIPES


class StoredModel(models.Model):
    """A trained predictor. Its file is in storage before this row names it."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="stored_models")
    score_set = models.ForeignKey(ScoreSet, on_delete=models.PROTECT, related_name="stored_models")
    file_name = models.CharField(max_length=200)
    backbone = models.CharField(max_length=1000)
    card = models.JSONField()
    predictions = models.JSONField(help_text="Each photo's name, true score, predicted score and part of the split.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Model {self.pk} of {self.study.name}{' (simulated annotators)' if self.simulated else ''}"

    @property
    def simulated(self) -> bool:
        return self.card["simulated"]

    @property
    def warning(self) -> str:
        return worse_than_the_mean(self.card)

    @property
    def recipe(self) -> str:
        """The recipe's label, without the advice in brackets."""
        name = self.card["recipe"]
        return RECIPES[name].label.partition(" (")[0] if name in RECIPES else name

    @property
    def photos(self) -> int:
        return sum(self.card["photos"].values())

    @property
    def test_predictions(self) -> list[list]:
        return [row[:4] for row in self.predictions if row[3] == "test"]

    @property
    def held_out_scores(self) -> dict[str, float]:
        """By name: a test photo's score, and any other's from a fit without it, which ends its row if there is one."""
        left_out = {row[0]: row[4] for row in self.predictions if len(row) > 4 and row[4] is not None}
        return left_out | {name: predicted for name, _, predicted, _ in self.test_predictions}


class ActiveModel(models.Model):
    """The model that scores a researcher's photos unless they name another. With no row, it is the bundled one."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    model = models.ForeignKey(StoredModel, on_delete=models.CASCADE, related_name="activations")

    def __str__(self) -> str:
        return f"{self.user}: {self.model}"
