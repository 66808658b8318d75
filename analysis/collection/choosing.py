"""Choosing the photos to measure, for a budget."""

import numpy as np

from analysis.collection.predicting import predicted, predictor_of
from analysis.features.photos import photos_of
from analysis.scores.predicted import store_predictions
from analysis.stats.covering import covering_order
from annotation.importing.unfinished import wait_until_whole
from annotation.models import Study
from annotation.studies.budget import check_budget, photos_to_choose_from, photos_to_keep, set_budget
from howhard.progress import Progress, silent


def choose_photos(study: Study, budget: int, quality: str | None = None, progress: Progress = silent) -> None:
    """Keeps what was chosen or answered before, and adds the photos that make it most like the whole collection.

    Without a `quality`, it is the one that the study was last predicted at, so that no photo is looked at again.
    """
    wait_until_whole(study)
    check_budget(study, budget)
    photos = photos_of(study.images.all())
    chosen = photos_to_keep(study)[:budget]
    if len(chosen) < budget:
        last = study.score_sets.predicted().first()
        predictor = predictor_of(quality or (last.model["quality"] if last and last.model else "default"))
        predictions = {each.image: each for each in predicted(photos, predictor, progress)}
        if not last:
            store_predictions(study, predictions.values(), predictor)
        names = photos_to_choose_from(study, budget, chosen)
        embeddings = np.array([predictions[name].embedding for name in names])
        scores = np.array([predictions[name].score for name in names])
        chosen = [names[at] for at in covering_order(embeddings, scores, budget, len(chosen), progress)]
    progress("Storing the choice", 0, 1)
    set_budget(study, budget, chosen)
