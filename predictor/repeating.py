"""What a model file records of its run, and setting that run up again."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from howhard import __version__
from howhard.errors import HowhardError
from predictor.learning import Photo, ScoredPhoto
from predictor.model import Model
from predictor.splits import Split


def run_record(
    photos: Sequence[ScoredPhoto], unscored: Sequence[Photo], backbones: Sequence[str], options: Mapping[str, Any]
) -> dict[str, Any]:
    """For the card. It tells whether scores are the same, and gives none of them away."""
    scored = sorted({(photo.content_hash, float(photo.score)) for photo in photos})
    return {
        "release": __version__,
        "backbones": list(backbones),
        "options": dict(options),
        "scores_hash": hashlib.sha256(repr(scored).encode()).hexdigest(),
        "unscored": _of_unscored(unscored),
    }


def split_record(photos: Sequence[ScoredPhoto], split: Split) -> dict[str, frozenset[str]]:
    return {part: frozenset(photos[at].content_hash for at in places) for part, places in split._asdict().items()}


def photos_of_run(model: Model, photos: Sequence[ScoredPhoto], unscored: Sequence[Photo]) -> list[ScoredPhoto]:
    """Those of the photos that are in the model's split, of which none may be missing."""
    wanted = frozenset().union(*model.split.values())
    if missing := wanted - {photo.content_hash for photo in photos}:
        raise HowhardError(
            f"the run cannot be repeated: {len(missing):,} of its {len(wanted):,} photos are not here with a score, "
            f"such as the file whose SHA-256 is {min(missing)}; a photo that was saved again is another file"
        )
    if (recorded := model.card["run"]["unscored"]) != _of_unscored(unscored):
        raise HowhardError(
            f"the run cannot be repeated: it had {recorded['photos']:,} unscored photos; give the same with --unscored"
        )
    return [photo for photo in photos if photo.content_hash in wanted]


def split_of_run(model: Model, photos: Sequence[ScoredPhoto]) -> Split:
    return Split(*(np.flatnonzero([p.content_hash in model.split[part] for p in photos]) for part in Split._fields))


def repeat_record(model: Model, run: Mapping[str, Any], further_photos: int) -> dict[str, Any]:
    """For the card of a run that repeats the model's."""
    return {
        "release": model.card["run"]["release"],
        "test_tau": model.card["test_tau"],
        "same_scores": model.card["run"]["scores_hash"] == run["scores_hash"],
        "photos_left_out": further_photos,
    }


def _of_unscored(photos: Sequence[Photo]) -> dict[str, Any]:
    hashes = sorted({photo.content_hash for photo in photos})
    return {"photos": len(hashes), "hash": hashlib.sha256("".join(hashes).encode()).hexdigest()}
