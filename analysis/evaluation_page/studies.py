"""A study's labels and scores, in the shape that an evaluation takes."""

from collections import defaultdict
from functools import partial

from analysis.evaluation.collection import Collection, Photo
from analysis.evaluation.grading.cautions import about_predicted
from analysis.evaluation.grading.evaluating import Scoring
from analysis.evaluation.scoring import Scores
from analysis.scores.models import ScoreSet
from annotation.datasets.records import Dataset, ImageRecord, ObjectRecord
from annotation.models import LabelledObject, Study
from annotation.photos import read_original
from howhard.errors import HowhardError
from predictor.inference import Prediction

_ABOUT = {
    "measured": "Scores measured on people",
    "imported": "Imported scores",
    "simulated": "Scores of simulated annotators, not of people",
    "predicted": "Scores predicted by a model, not measured on people",
}


def collection_of(study: Study) -> Collection:
    objects, may_hide_crowds = defaultdict(list), False
    rows = LabelledObject.objects.filter(image__study=study).order_by("pk")
    fields = ("image", "category__name", "difficult", "crowd", "xmin", "ymin", "xmax", "ymax")
    for image_id, category, difficult, crowd, left, top, right, bottom in rows.values_list(*fields).iterator():
        box = None if left is None or top is None or right is None or bottom is None else (left, top, right, bottom)
        objects[image_id].append(ObjectRecord(category, box, difficult=difficult, crowd=bool(crowd)))
        may_hide_crowds |= crowd is None and difficult is None and box is not None
    classes = sorted(study.categories.values_list("name", "label_id"))
    dataset = Dataset("a study", classes=[name for name, _ in classes])
    if all(number is not None for _, number in classes):
        dataset.class_ids = {(number or 0, name) for name, number in classes}
    collection = Collection(study.name, [], dataset=dataset)
    for image in study.images.order_by("name").iterator():
        dataset.images.append(
            ImageRecord(
                image.name,
                None,
                tuple(objects[image.pk]),
                (image.width, image.height) if image.width and image.height else None,
                image.image_set,
                image.file_name,
                is_labelled=bool(image.labels_hash),
                label_id="" if image.label_id is None else str(image.label_id),
            )
        )
        read = partial(read_original, image.content_hash) if image.content_hash else None
        collection.photos.append(Photo(image.name, read, image_set=image.image_set))
    if may_hide_crowds:
        collection.note(
            "These labels were imported before howhard kept COCO's ids and crowds, so a crowd counts as one object. "
            "If they have any, upload the labels here, with the study's exported scores."
        )
    return collection


def from_score_set(score_set: ScoreSet) -> Scoring:
    def scoring(collection: Collection) -> tuple[Scores, list[str]]:
        stored = dict(score_set.scores.values_list("image__name", "score"))
        values = {photo.image: stored[photo.image] for photo in collection.photos if photo.image in stored}
        if not values:
            raise HowhardError(f"none of the images that the model was run on is in the study's {score_set}")
        if lacking := [photo.image for photo in collection.photos if photo.image not in stored]:
            collection.note(f"Left out images with no score in {score_set}: {len(lacking):,}, such as {lacking[0]}.")
        stale = ["These scores are older than the study's answers."] * score_set.is_out_of_date
        rows = score_set.scores.exclude(prediction=None).values_list("image__name", "prediction")
        said = {image: details for image, details in rows if image in values and details}
        predictions = {image: Prediction(image, unfamiliar=each.get("unfamiliar")) for image, each in said.items()}
        scores = Scores(values, score_set.origin, f"{_ABOUT[score_set.origin]}: {score_set}.", predictions)
        return scores, [*stale, *about_predicted(scores, sum(each["learned"] for each in said.values()))]

    return scoring
