"""Which model scores a batch."""

from dataclasses import dataclass

from analysis.batches.models import Batch
from analysis.predictors.active_model import BUNDLED, Researcher, active_model, usable_models
from analysis.predictors.models import StoredModel
from analysis.predictors.predicting import bundled_hash, loaded
from predictor.model import Model

FAST = "fast"


@dataclass(frozen=True)
class Scorer:
    stored: StoredModel | None = None
    quality: str = "default"

    def __str__(self) -> str:
        """As it stands in the middle of a sentence."""
        if self.stored:
            return f"model {self.stored.pk} of {self.stored.study.name}"
        return "the fast bundled model" if self.quality == FAST else "the bundled model"

    @property
    def choice(self) -> str:
        return str(self.stored.pk) if self.stored else FAST if self.quality == FAST else BUNDLED

    @property
    def key(self) -> str:
        """It follows the model's file, so an upgrade that brings another bundled model changes it."""
        return self.stored.file_name if self.stored else bundled_hash(self.quality)

    @property
    def simulated(self) -> bool:
        return bool(self.stored and self.stored.simulated)

    def load(self) -> Model:
        return loaded(self.stored.file_name if self.stored else None, self.quality)


def scorer_named(user: Researcher, choice: str) -> Scorer | None:
    """None where the user may use no such model."""
    if choice in (BUNDLED, FAST):
        return Scorer(quality=FAST if choice == FAST else "default")
    stored = choice.isdecimal() and len(choice) <= 15 and usable_models(user).filter(pk=int(choice)).first()
    return Scorer(stored) if stored else None


def scorer_of(batch: Batch) -> Scorer:
    """The active model takes over from a chosen one that is gone, or no longer shared."""
    return scorer_named(batch.user, batch.choice) or Scorer(active_model(batch.user))
