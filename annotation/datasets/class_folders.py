"""One folder a class: photos/cat/a.jpg, or photos/train/cat/a.jpg."""

import unicodedata
from pathlib import Path

from annotation.datasets.records import MAX_ID_LENGTH, Dataset, ImageRecord, ObjectRecord
from howhard.files import photos

_IMAGE_SETS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
CAUTION = (
    "One folder a class does not say what else a photo shows, so a No question may ask about something that is there. "
    "The Images page flags gold questions that trusted people keep failing."
)


def read_class_folders(path: Path) -> Dataset:
    root = _without_wrappers(path)
    dataset = Dataset("one folder a class", caution=CAUTION)
    names: set[str] = set()
    for photo in photos.find_photos(root):
        folders = photo.relative_to(root).parts[:-1]
        image_set = _IMAGE_SETS.get(folders[0].lower(), "") if len(folders) > 1 else ""
        name = photos.image_id(photo, root)
        if not folders:
            dataset.passed_over.append(f"{photo}: it is in no class's folder")
        elif name in names:
            dataset.passed_over.append(f"{photo}: another photo has the same name but for its extension")
        elif len(name) > MAX_ID_LENGTH or not name.isprintable():
            dataset.passed_over.append(f"{photo}: its name is over {MAX_ID_LENGTH} characters, or cannot be printed")
        else:
            names.add(name)
            category = unicodedata.normalize("NFC", folders[1 if image_set else 0])
            dataset.images.append(ImageRecord(name, photo, (ObjectRecord(category[:200]),), image_set=image_set))
    return dataset


def _without_wrappers(folder: Path) -> Path:
    """Zipping a folder puts its classes one level down."""
    while len(inner := [entry for entry in folder.iterdir() if _holds_photos(entry)]) == 1:
        if not any(_holds_photos(entry) for entry in inner[0].iterdir()):
            break
        folder = inner[0]
    return folder


def _holds_photos(entry: Path) -> bool:
    return entry.is_dir() and not entry.name.startswith((".", "__MACOSX")) and any(photos.find_photos(entry))
