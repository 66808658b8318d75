"""A study's photos, labels and active scores, in the shape that an inspection and a split take."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from analysis.collection.predicting import name_of, predicted, predictor_of
from analysis.evaluation.collection import Collection, Photo
from analysis.evaluation.inspecting.inspection import Inspection, inspection_of, with_maps
from analysis.evaluation.scoring import Scores
from analysis.evaluation_page.studies import from_score_set
from analysis.features.photos import photos_of
from analysis.predictors.models import StoredModel
from analysis.scores.models import ScoreSet
from analysis.scores.predicted import Predictor
from analysis.scores.score_sets import catch_up
from annotation.importing.unfinished import wait_until_whole
from annotation.models import LabelledObject, Study
from annotation.photos import read_original
from howhard.errors import HowhardError
from howhard.progress import Progress


def active_scores(study: Study) -> tuple[ScoreSet, Collection, Scores]:
    wait_until_whole(study)
    if not (score_set := catch_up(study)):
        raise HowhardError("the study has no scores yet; predict, measure or import some on the Scores page")
    classes = defaultdict(set)
    for image_id, name in LabelledObject.objects.filter(image__study=study).values_list("image", "category__name"):
        classes[image_id].add(name)
    rows = study.images.values_list("name", "pk", "content_hash", "image_set", "file_name")
    photos = [
        Photo(name, partial(read_original, key) if key else None, tuple(sorted(classes[pk])), image_set, file_name)
        for name, pk, key, image_set, file_name in sorted(rows)
    ]
    scores, cautions = from_score_set(score_set)(collection := Collection(study.name, photos))
    for line in cautions:
        collection.note(line)
    return score_set, collection, scores


def inspect_study(
    score_set: ScoreSet, collection: Collection, scores: Scores, predictor: Predictor, progress: Progress
) -> Inspection:
    """The predictor finds the reasons, the maps, the unfamiliar photos and the near-duplicates."""
    if absent := [photo.image for photo in collection.photos if not photo.read and photo.image in scores.values]:
        collection.note(f"Images with no photo are counted, but not looked at: {len(absent):,}, such as {absent[0]}.")
    found = {each.image: each for each in predicted(photos_of(score_set.study.images.all()), predictor, progress)}
    if score_set.model and score_set.model["key"] == predictor.key:  # its own scores, though machines round differently
        found = {
            name: each._replace(score=scores.values[name]) for name, each in found.items() if name in scores.values
        }
    scores = with_maps(collection, replace(scores, predictions=found), predictor.model, progress=progress)
    progress("Writing the report", 0, 1)
    return inspection_of(collection, scores, predictor.model)


def predictor_for(score_set: ScoreSet, usable: Iterable[StoredModel]) -> Predictor:
    """The model that predicted the set, if it is bundled or `usable`. Or else the default one."""
    record = score_set.model or {"name": "", "quality": "default"}
    return predictor_of(record["quality"], next((each.pk for each in usable if name_of(each) == record["name"]), None))
