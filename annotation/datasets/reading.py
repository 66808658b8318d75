"""Telling a data set's format from its files."""

from pathlib import Path

from annotation.datasets.class_folders import read_class_folders
from annotation.datasets.records import Dataset
from annotation.datasets.voc import read_voc
from howhard.errors import HowhardError
from howhard.files.photos import find_files
from howhard.progress import Progress, silent

FORMATS = "PASCAL VOC annotations (.xml), or photos in one folder a class"
_LAYOUT_NAMES = {"images", "labels", "masks", "train", "val", "valid", "validation", "test"}


def read_dataset(path: Path, progress: Progress = silent) -> Dataset:
    if not path.is_dir():
        raise HowhardError(f"{path}: {'give the folder of the data set' if path.exists() else 'no such folder'}")
    dataset = read_voc(path, progress)
    if dataset is None:
        dataset = read_class_folders(path)
        # Folders such as images/ and labels/ are another format's layout, not classes.
        classes = {image.objects[0].category.lower() for image in dataset.images}
        if len(classes) < 2 or classes <= _LAYOUT_NAMES or _has_other_labels(path):
            raise HowhardError(f"{path}: found no labels that howhard reads: {FORMATS} (two classes or more)")
    if not dataset.images:
        raise HowhardError(f"no image could be read; the first problem was {dataset.passed_over[0]}")
    return dataset


def _has_other_labels(path: Path) -> bool:
    return any(
        file.suffix.lower() == ".yaml" or "annotations" in file.relative_to(path).as_posix().lower()
        for file in find_files(path, {".yaml", ".json"})
    )
