"""Storing a data set's images in a study.

Photos go to storage before the rows that name them, each batch of rows is one transaction, and questions come last.
So an import that is killed leaves nothing broken, and running it again finishes the job.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import F

from annotation.collecting.gold import pick_gold
from annotation.collecting.quota import apply_quotas
from annotation.datasets.records import Dataset, ImageRecord
from annotation.importing.questions import make_questions
from annotation.importing.summary import ImportSummary, summarise
from annotation.models import Category, Image, LabelledObject, Question, Study, Trial
from annotation.photos import store_original
from annotation.studies import lock_study
from howhard.files import photos
from howhard.progress import Progress, silent

BATCH = 400


@dataclass(frozen=True)
class Photo:
    """What looking at a record's file found."""

    content_hash: str = ""
    size: tuple[int, int] | None = None
    problem: str = ""


def import_images(study: Study, dataset: Dataset, progress: Progress = silent) -> ImportSummary:
    passed_over = list(dataset.passed_over)
    added = updated = 0
    with ThreadPoolExecutor(max_workers=4) as pool:
        for start in range(0, len(dataset.images), BATCH):
            progress("Storing images", start, len(dataset.images))
            records = dataset.images[start : start + BATCH]
            found = list(pool.map(_store_photo, records))
            passed_over += [photo.problem for photo in found if photo.problem]
            new, changed = _store_rows(study, zip(records, found, strict=True), passed_over)
            added, updated = added + new, updated + changed
    progress("Making questions", 0, 1)
    with transaction.atomic():
        study = lock_study(study)
        study.categories.filter(labelled_objects=None, questions=None).delete()
        has_new_questions = make_questions(study) > 0
        showable = study.images.with_file().filter(questions__retired=False)
        study.showable_images = showable.values("content_hash").distinct().count()
        study.save(update_fields=["showable_images"])
        if has_new_questions:
            pick_gold(study)
        apply_quotas(study)
    return summarise(study, dataset, added, updated, passed_over)


def _store_photo(record: ImageRecord) -> Photo:
    if record.photo is None:
        return Photo()
    try:
        data = record.photo.read_bytes()
        size = photos.measure(data)
    except (OSError, photos.DamagedPhoto) as error:
        return Photo(problem=f"{record.photo}: {getattr(error, 'strerror', error)}; its labels are kept")
    content_hash = photos.content_hash(data)
    store_original(content_hash, data)
    return Photo(content_hash, size)


@transaction.atomic
def _store_rows(study: Study, batch: Iterable[tuple[ImageRecord, Photo]], passed_over: list[str]) -> tuple[int, int]:
    """Returns how many images were added and how many changed."""
    lock_study(study)
    by_name = {record.name: (record, photo) for record, photo in batch}
    known = {image.name: image for image in study.images.filter(name__in=by_name)}
    shown = set(Trial.objects.filter(question__image__in=known.values()).values_list("question__image", flat=True))
    new: list[Image] = []
    changed: list[Image] = []
    for name, (record, photo) in by_name.items():
        image = known.get(name) or Image(study=study, name=name)
        content_hash = photo.content_hash or image.content_hash  # a stored photo stays when its source goes
        if (image.content_hash, image.labels_hash) == (content_hash, record.labels_hash):
            continue
        if image.content_hash not in ("", content_hash):
            passed_over.append(
                f"{name}: the study already has another photo with this id; rename the new one to add it"
            )
            continue
        if image.pk in shown:
            passed_over.append(f"{name}: its labels changed, but people have seen it, so it stays as it was")
            continue
        stored_size = (image.width, image.height) if image.content_hash else None
        image.width, image.height = photo.size or stored_size or record.size or (None, None)
        image.content_hash, image.labels_hash, image.image_set = content_hash, record.labels_hash, record.image_set
        image.gold = False
        (changed if image.pk else new).append(image)
    if new or changed:
        Question.objects.filter(image__in=changed).delete()
        LabelledObject.objects.filter(image__in=changed).delete()
        for image in changed:
            image.save()
        Image.objects.bulk_create(new)
        _store_objects(study, [(image, by_name[image.name][0]) for image in new + changed])
        Study.objects.filter(pk=study.pk).update(labels_version=F("labels_version") + 1)
    return len(new), len(changed)


def _store_objects(study: Study, images: list[tuple[Image, ImageRecord]]) -> None:
    names = sorted({item.category for _, record in images for item in record.objects})
    Category.objects.bulk_create([Category(study=study, name=name) for name in names], ignore_conflicts=True)
    category_id = dict(study.categories.values_list("name", "pk"))
    rows = []
    for image, record in images:
        for item in _in_frame_of(image, record).objects:
            box = dict(zip(("xmin", "ymin", "xmax", "ymax"), item.box or (), strict=False))
            flags = {"truncated": item.truncated, "occluded": item.occluded, "difficult": item.difficult}
            rows.append(LabelledObject(image=image, category_id=category_id[item.category], **box, **flags))
    LabelledObject.objects.bulk_create(rows)


def _in_frame_of(image: Image, record: ImageRecord) -> ImageRecord:
    """Boxes follow a photo that was resized after it was labelled."""
    size = (image.width or 0, image.height or 0)
    # Swapped sides are a tool that read the size without the EXIF rotation, and drew the boxes with it.
    if record.size is None or record.size in (size, size[::-1]):
        return record
    x, y = size[0] / record.size[0], size[1] / record.size[1]
    objects = (
        replace(o, box=o.box and (o.box[0] * x, o.box[1] * y, o.box[2] * x, o.box[3] * y)) for o in record.objects
    )
    return replace(record, objects=tuple(objects))
