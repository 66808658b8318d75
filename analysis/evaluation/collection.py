"""The photos that a report or a split is about, and reading them from a folder or a data set."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from annotation.datasets.archive import unpack
from annotation.datasets.reading import READERS, read_dataset
from annotation.datasets.records import Dataset, ImageRecord, Loss, Spool
from annotation.wording import class_key, one_spelling
from howhard.errors import HowhardError
from howhard.files.photos import read_photo
from howhard.files.text import decoding, printable
from howhard.progress import Progress, silent

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Photo:
    image: str
    """Its id."""
    read: Callable[[], bytes] | None = None
    """None where labels name a photo that is not there."""
    classes: tuple[str, ...] = ()
    """Each once, in order."""
    image_set: str = ""
    """train, val, test or trainval, where that is known."""
    file_name: str = ""
    """The path below the image folder, where that is known."""


@dataclass
class Collection:
    name: str
    photos: list[Photo]
    notes: list[str] = field(default_factory=list)
    """What the user must be told, such as what was left out. Each step adds its own."""
    dataset: Dataset | None = None
    """With the boxes and the paths, where it was read from files. Its records are in the order of `photos`."""
    unpacked: tempfile.TemporaryDirectory | None = None
    """A zip's files, which last as long as this does."""

    def note(self, line: str) -> None:
        self.notes.append(printable(line))


def read_collection(
    path: Path,
    format: str | None = None,
    images: Path | None = None,
    encoding: str = "",
    progress: Progress = silent,
    without: Iterable[Path] = (),
) -> Collection:
    """Reads what `import_images` does: a folder, a zip, or one label file. No labels are read from `without`."""
    if format and format not in READERS:
        raise HowhardError(f"the format {format!r} is not one of {', '.join(READERS)}")
    is_zip = path.suffix.lower() == ".zip" and path.is_file()
    unpacked = tempfile.TemporaryDirectory(prefix="howhard-") if is_zip else None
    folder, damaged = Path(unpacked.name) if unpacked else path, []
    try:
        with decoding(encoding) as notes:
            if unpacked:
                with path.open("rb") as source:
                    damaged = unpack(source, str(path), folder, progress)
            dataset = read_dataset(folder, progress, format, images, keeps_codes=True, without=without)
    except HowhardError as error:
        raise HowhardError(str(error).replace(str(folder), str(path))) from error
    for line in damaged:
        dataset.pass_over(Loss.PACKED_FILE, line)
    notes += _merge_spellings(dataset)
    collection = Collection(printable(path.resolve().name), list(map(_photo, dataset.images)), [], dataset, unpacked)
    for line in (*notes, *dataset.warnings, *dataset.passed_over):
        collection.note(line.replace(str(folder), str(path)))
    return collection


def class_order(dataset: Dataset) -> tuple[list[str], dict[int, int]]:
    """The classes in the order in which tools number them, and the class of each id, unless the files disagree."""
    written = {word: label for label, word in dataset.class_words.items()}
    used = {item.category for record in dataset.images for item in record.objects}
    present = sorted(used, key=lambda name: written.get(name, name))
    names = {class_key(name): name for name in (*dataset.classes, *present)}
    ids = dataset.class_ids
    pairs = sorted({(number, names[class_key(name)]) for number, name in ids if class_key(name) in names})
    if len(dict(pairs)) < len(pairs):
        pairs = []
    classes = list(dict.fromkeys([*(name for _, name in pairs), *names.values(), *present]))
    return classes, {number: classes.index(name) for number, name in pairs}


def _photo(record: ImageRecord) -> Photo:
    classes = tuple(sorted({item.category for item in record.objects}))
    read = partial(read_photo, record.photo) if record.photo else None
    return Photo(record.name, read, classes, record.image_set, record.file_name)


def _merge_spellings(dataset: Dataset) -> list[str]:
    """As in a study, Cat and cat are one class. Returns the line that says so, if there is cause."""
    spellings = Counter(dataset.classes)
    spellings.update(item.category for record in dataset.images for item in record.objects)
    class_of = one_spelling(spellings, [])
    if not (merged := [f"{spelled} as {name}" for spelled, name in class_of.items() if spelled != name]):
        return []
    records, dataset.images = dataset.images, Spool()
    for record in records:
        objects = tuple(replace(item, category=class_of[item.category]) for item in record.objects)
        absent = record.absent and tuple(class_of.get(name, name) for name in record.absent)
        dataset.images.append(replace(record, objects=objects, absent=absent))
    dataset.classes = [class_of[name] for name in dataset.classes]
    return [f"One class a name, however it is spelled: read {', '.join(merged)}."]
