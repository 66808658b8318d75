"""What the network learns to predict. People's scores alone are too few and too noisy, so a teacher adds its own.

The teacher is the default recipe, fitted to the training photos. It never sees a validation or a test photo.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from howhard.files.appearance import look_alikes
from predictor.copies import appearances_of
from predictor.finetuning.settings import Settings
from predictor.learning import Photo, TrainingData
from predictor.one_pass import learner as default_recipe
from predictor.one_pass.ridge import floored
from predictor.one_pass.scorer import OnePassScorer

HINTS = 64
HINTS_VARIANCE = 4  # of them all together, against the score's 1: their weight in the loss
_PHOTOS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Lesson:
    photos: Sequence[Photo]
    targets: np.ndarray
    """A row for each photo: its score, with an SD of 1, and then any hints."""
    teacher: dict[str, Any] | None = None
    """For the model's card."""
    inherited: frozenset[str] = frozenset()
    """The photos beyond the study's that the network learns from, itself or through its teacher."""
    inherited_appearances: frozenset[str] = frozenset()


def plan_lesson(data: TrainingData, settings: Settings) -> Lesson:
    peoples = default_recipe.rank_targets([photo.score for photo in data.train])
    if not settings.teacher_share:
        if data.unscored:
            raise HowhardError("photos with no score need a teacher, so teacher_share cannot be 0")
        return Lesson(data.train, peoples[:, None])
    data = replace(
        data,
        validation=(),
        backbones=(settings.teacher,),
        options={"from_scratch": settings.from_scratch},
        held_out=data.held_out | {photo.content_hash for photo in data.validation},
        held_out_appearances=data.held_out_appearances | {photo.appearance for photo in data.validation} - {""},
    )
    unscored = _new_photos(data)
    teacher = default_recipe.learn(data)
    scorer = teacher.scorer
    assert isinstance(scorer, OnePassScorer) and teacher.train_raw is not None
    vectors = scorer.extractor.matrix(photos := [*data.train, *unscored], data.cache_dir, data.device, data.progress)
    # Each photo's is from a fit without it, or the teacher would only repeat people's noise.
    mixed = settings.teacher_share * teacher.train_raw + (1 - settings.teacher_share) * peoples
    scores = np.append(mixed, scorer(vectors[len(mixed) :]))
    return Lesson(
        photos,
        np.column_stack(
            [(scores - scores.mean()) / (scores.std() or 1), _hints(scorer.extractor.pooled_part(vectors))]
        ),
        {
            "backbone": teacher.backbone,
            "revision": scorer.extractor.spec.revision,
            "started_from_bundled": teacher.details["started_from_bundled"],
            "unscored_photos": len(unscored),
            "unscored_left_out": len(data.unscored) - len(unscored),
        },
        teacher.inherited | {photo.content_hash for photo in unscored},
        teacher.inherited_appearances | {photo.appearance for photo in unscored},
    )


def _hints(features: np.ndarray) -> np.ndarray:
    """The main components of the teacher's features. One score a photo is soon learned by heart; these are not."""
    from sklearn.decomposition import PCA

    sample = features[:_PHOTOS_AT_ONCE].astype(np.float32)
    spread = floored(sample.std(axis=0))
    components = PCA(min(HINTS, *sample.shape), svd_solver="randomized", random_state=0).fit(sample / spread)
    parts = (features[start : start + _PHOTOS_AT_ONCE] for start in range(0, len(features), _PHOTOS_AT_ONCE))
    hints = np.concatenate([components.transform(part / spread) for part in parts])
    return hints * np.sqrt(HINTS_VARIANCE / (hints.var(axis=0).sum() or 1))


def _new_photos(data: TrainingData) -> list[Photo]:
    """The unscored photos, each once, without the study's own and any that look like one that is held out."""
    scored = data.held_out | {photo.content_hash for photo in data.train}
    photos = {photo.content_hash: photo for photo in data.unscored if photo.content_hash not in scored}
    appearances = appearances_of([photos[key] for key in sorted(photos)], data.cache_dir, data.progress)
    alike = {at for places in look_alikes(data.held_out_appearances, appearances.values()) for at in places}
    return [replace(photos[key], appearance=appearances[key]) for at, key in enumerate(appearances) if at not in alike]
