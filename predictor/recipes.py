"""The ways to train a predictor, which `--recipe` chooses from. Each loads only when it is used."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from howhard.errors import HowhardError

if TYPE_CHECKING:  # Django's models import this module, and need neither numpy nor the photo decoder
    from predictor.learning import Learner, Scorer

DEFAULT_RECIPE = "default"


@dataclass(frozen=True)
class Recipe:
    label: str
    module: str
    """The module whose function `learn` is this recipe's `Learner`."""


RECIPES = {
    DEFAULT_RECIPE: Recipe("One pass and ridge regression (recommended)", "predictor.one_pass.learner"),
    "paper": Recipe("The paper's: 28 crops and nu-SVR (slow)", "predictor.paper_recipe.learner"),
    "finetuned": Recipe("A CNN fine-tuned end to end (best on a GPU)", "predictor.finetuning.learner"),
}
_SCORERS = {
    "one-pass": ("predictor.one_pass.scorer", "OnePassScorer"),
    "crops": ("predictor.paper_recipe.scorer", "CropScorer"),
    "finetuned": ("predictor.finetuning.scorer", "NetworkScorer"),
}


def learner(name: str) -> "Learner":
    if name not in RECIPES:
        raise HowhardError(f"there is no recipe {name!r}; choose from {', '.join(RECIPES)}")
    return import_module(RECIPES[name].module).learn


def scorer_class(kind: str) -> "type[Scorer]":
    """The scorer that a model file names. The list is fixed, so that a file cannot name code to run."""
    module, name = _SCORERS[kind]
    return getattr(import_module(module), name)
