"""Score sets that a model made. They fill the dashboards, and never stand for people's scores."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from django.db import transaction

from analysis.scores.models import ScoreSet
from analysis.scores.score_sets import activate, write_score_set
from annotation.importing.unfinished import import_lock
from annotation.models import Study
from annotation.studies.lookup import lock_study
from howhard import __version__
from howhard.bulk import write_in_turns
from howhard.errors import HowhardError
from howhard.files.appearance import look_alikes
from howhard.files.photos import content_hash
from predictor.inference import Prediction
from predictor.model import Model

_SEPARATOR = "; "


@dataclass(frozen=True)
class Predictor:
    """A model, and what a score set says of it."""

    model: Model
    quality: str = "default"
    name: str = ""
    """Such as "model 3 of voc". Empty for the bundled ones."""

    @cached_property
    def key(self) -> str:
        """Whatever gives other predictions has another."""
        return content_hash(self.model.to_bytes() + __version__.encode())[:24]

    def record(self) -> dict[str, Any]:
        return {
            "name": self.name or ("the fast bundled model" if self.quality == "fast" else "the bundled model"),
            "bundled": not self.name,
            "quality": self.quality,
            "key": self.key,
            "scores": self.model.card.get("scores"),
            "howhard": __version__,
        }


def store_predictions(
    study: Study, predictions: Iterable[Prediction], predictor: Predictor, use: bool = False
) -> ScoreSet:
    """Stores predictions whose `image` is an id of the study. Those with no score are left out.

    The set becomes the active one with `use`, or where the study has none, or in place of another predicted one. The
    same predictions are stored only once.
    """
    scored = {each.image: each for each in predictions if each.score is not None}
    if not scored:
        raise HowhardError(f"the study {study.slug} has no photo that can be scored; import some first")
    image_id = dict(study.images.values_list("name", "pk"))
    if unknown := scored.keys() - image_id.keys():
        raise HowhardError(f"the study {study.slug} has no image with the id {min(unknown)}")
    learned = _learned_from(study, predictor.model)
    rows = [(name, each.score, _details(each) | {"learned": name in learned}) for name, each in sorted(scored.items())]
    fingerprint = hashlib.sha256(repr((predictor.key, [row[:2] for row in rows])).encode()).hexdigest()
    with import_lock(study.slug):
        if not (score_set := study.score_sets.filter(fingerprint=fingerprint).first()):
            score_set = ScoreSet(
                study=study,
                method=ScoreSet.Method.PREDICTED,
                simulated=predictor.model.card["simulated"],
                fingerprint=fingerprint,
                model=predictor.record(),
                counts={"unfamiliar": sum(bool(each.unfamiliar) for each in scored.values()), "learned": len(learned)},
            )
            table = pd.DataFrame(rows, columns=["image", "score", "prediction"])
            write_in_turns(write_score_set(score_set, table, image_id))
        with transaction.atomic():
            active = lock_study(study).score_sets.active()
            if use or not active or active.is_predicted:
                activate(score_set, chosen=use or bool(active and active.chosen))
    return score_set


def stored_predictions(study: Study, predictor: Predictor) -> dict[str, Prediction]:
    """By image, what the study's newest set from this model holds. They have no embedding."""
    if not (score_set := study.score_sets.predicted().filter(model__key=predictor.key).first()):
        return {}
    found = {}
    rows: Iterable[Any] = score_set.scores.values_list("image__name", "score", "prediction").iterator()
    for name, score, details in rows:
        details.pop("learned")
        details["reasons"] = tuple(filter(None, details["reasons"].split(_SEPARATOR)))
        found[name] = Prediction(name, score, **details)
    return found


def _details(prediction: Prediction) -> dict[str, Any]:
    names = ("percentile", "low", "high", "unfamiliar", "in_words")
    return {name: getattr(prediction, name) for name in names} | {"reasons": _SEPARATOR.join(prediction.reasons)}


def _learned_from(study: Study, model: Model) -> set[str]:
    """The images whose photos the model learned from, in any copy."""
    photos = list(study.images.with_file().values_list("name", "content_hash", "appearance"))
    others = {name: looks for name, key, looks in photos if looks and key not in model.learned_from}
    alike = zip(others, look_alikes(others.values(), model.appearances), strict=True)
    return {name for name, key, _ in photos if key in model.learned_from} | {name for name, at in alike if at.size}
