"""Training a predictor on a study's active scores, and storing it."""

from typing import Any

from django.conf import settings

from analysis.features.photos import photos_of
from analysis.features.sharing import shared_extraction
from analysis.predictors.beside_people import predictor_beside_people
from analysis.predictors.models import StoredModel
from analysis.scores.models import ScoreSet
from analysis.scores.score_sets import current_score_set
from annotation.models import Study
from howhard import storage
from howhard.files.photos import content_hash
from howhard.progress import Progress, silent
from predictor.learning import ScoredPhoto
from predictor.training import train


def scored_photos(score_set: ScoreSet) -> list[ScoredPhoto]:
    """The photos that have both a file and a score in this set."""
    scores = dict(score_set.scores.values_list("image__name", "score"))
    photos = photos_of(score_set.study.images.all())
    return [ScoredPhoto(**vars(photo), score=scores[photo.name]) for photo in photos if photo.name in scores]


@shared_extraction()
def train_predictor(study: Study, progress: Progress = silent, **choices: Any) -> StoredModel:
    """`choices` are the `recipe`, `backbones`, `options`, `device` and `seed` of `predictor.training.train`."""
    score_set = current_score_set(study)
    photos = scored_photos(score_set)
    origin = {"study": study.slug, "scores": str(score_set), "simulated": score_set.simulated}
    trained = train(photos, settings.FEATURE_CACHE_DIR, origin=origin, progress=progress, **choices)
    progress("Storing the model", 0, 1)  # the last chance to cancel
    data = trained.model.to_bytes()
    storage.store(file_name := f"models/{content_hash(data)}.safetensors", data)
    stored = StoredModel.objects.create(
        study=study,
        score_set=score_set,
        file_name=file_name,
        backbone=trained.model.card["backbone"],
        card=trained.model.card,
        predictions=[[*row, trained.left_out.get(row[0])] for row in trained.predictions],
    )
    predictor_beside_people(study, stored)  # so that its page does not wait
    return stored
