"""What a reader must know before trusting an evaluation's figures."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from statistics import median

from analysis.evaluation.collection import Collection
from analysis.evaluation.grading.aligning import Aligned
from analysis.evaluation.grading.judges import Detectors, Judge
from analysis.evaluation.grading.wording import Data, metrics_of, models_of
from analysis.evaluation.scoring import Scores, unfamiliar_warning
from howhard.files.appearance import SIDE, appearance_of
from howhard.files.memory import one_photo
from howhard.files.photos import DamagedPhoto, content_hash, decode, examine
from howhard.progress import Progress
from predictor.learning import Photo
from predictor.model import Model

FEW_IMAGES = 30
_FEW_OBJECTS = 10
_POOR = 0.05
_LOOKED_AT, _FEWEST_TURNED = 100, 3


def count_known(collection: Collection, scores: Scores, model: Model, progress: Progress) -> int:
    """How many of the scored photos the predictor learned from."""
    photos = []
    for done, photo in enumerate(collection.photos):
        progress("Recognising the photos", done, len(collection.photos))
        if photo.read and photo.image in scores.values:
            with suppress(DamagedPhoto, FileNotFoundError), one_photo():
                appearance = appearance_of(decode(data := photo.read(), at_least=SIDE))
                photos.append(Photo(photo.image, content_hash(data), photo.read, appearance=appearance))
    return model.count_known(photos)


def about_predicted(scores: Scores, known: int, subject: str = "The predictor") -> Iterator[str]:
    if known:
        yield (
            f"{subject} learned from {known:,} of these {len(scores.values):,} photos, so it sorts them better "
            "than it would sort new ones. Give measured scores, or a predictor that has not seen them."
        )
    if warning := unfamiliar_warning(scores):
        yield f"{warning} Their levels may be wrong; measured scores would settle it."


def about_turned_photos(judge: Judge, model: int) -> Iterator[str]:
    """Some loaders heed EXIF and some do not, so the labels and a model may have seen a photo different ways up."""
    if not isinstance(judge, Detectors):
        return
    matches, objects = judge.matches[model], judge.counted
    is_confident = matches.detections["confidence"] >= judge.confidences[model]
    fitting = set(objects["image"][objects.index.isin(matches.found[is_confident, 0])])
    unfit = set(objects["image"]) - fitting

    def turned(images: set[int]) -> float:
        some = sorted(images)[:: len(images) // _LOOKED_AT + 1]
        return sum(_is_turned(judge.truth.photos[image].read) for image in some) * len(images) / max(len(some), 1)

    if (count := turned(unfit)) >= _FEWEST_TURNED and count > turned(fitting):
        yield (
            f"it finds nothing in most of the photos that are stored on their side (EXIF), about {count:,.0f} of them. "
            "Check that the model and the labels saw them the same way up."
        )


@one_photo()
def _is_turned(read: Callable[[], bytes] | None) -> bool:
    with suppress(DamagedPhoto, FileNotFoundError):
        return read is not None and examine(read())[1] != 1
    return False


def about_figures(data: Data, judge: Judge, models: list[Aligned]) -> Iterator[str]:
    if (fewest := min(level["images"] for level in data["levels"])) < FEW_IMAGES:
        yield f"A level has only {fewest} image{'s' * (fewest > 1)}. With fewer than {FEW_IMAGES}, intervals are rough."
    usual = min(median([row["objects"] for row in level["classes"]] or [0]) for level in data["levels"])
    if judge.task == "detection" and fewest >= FEW_IMAGES and usual < _FEW_OBJECTS:
        yield (
            f"At one level, half of the classes have fewer than {_FEW_OBJECTS} objects. AP runs high on so few, which "
            "may add to the fall; the fall at equal size and class is free of that. Fewer levels help."
        )
    held = set(judge.counted["image"])
    for at, (model, figures) in enumerate(zip(models, models_of(data), strict=True)):
        yield from (f"{model.path}: {line}" for line in about_turned_photos(judge, at))
        if len(silent := held - model.mentioned) > len(held) / 2:
            yield (
                f"{model.path} does not name {len(silent):,} of the {len(held):,} images with objects, so all of those "
                "count as missed. If the model was not run on them, take them out of the labels or the scores."
            )
        if figures["overall"].get("accuracy") == 1 and len(held) >= FEW_IMAGES:
            yield f"{model.path} is never wrong. Check that it holds the model's classes, and not the true ones."
        if (figures["overall"][metrics_of(data)[-1]] or 0) < _POOR:
            yield (
                f"{model.path} is almost never right. Unless the model is that poor, check that its images, classes "
                "and pixels are those of the labels."
            )
