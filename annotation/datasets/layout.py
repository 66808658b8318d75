"""What the names of folders and files say about a data set. Paths here are text, with / between their parts."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from howhard.files.photos import SUFFIXES

PHOTO_FOLDERS = ("jpegimages", "images")
LABEL_FOLDERS = ("annotations", "labels")
_MASK_FOLDERS = {"mask", "masks", "segmentationclass", "segmentationobject", "thumbnails", *LABEL_FOLDERS}
_IMAGE_SETS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    "trainval": "trainval",
}
_FILLERS = {"set", "data", "images", "img", "imgs", "obj", "seg", "labels", "annotations", "split", "autosplit", "list"}


@lru_cache(maxsize=4096)
def image_set_named(name: str) -> str:
    """train, val, test or trainval for a name such as valid, train2017 or obj_train_data; otherwise empty."""
    words = [word for word in re.findall(r"[^\W\d_]+", name.lower()) if word not in _FILLERS]
    return _IMAGE_SETS.get(words[0], "") if len(words) == 1 else ""


def image_set_of(path: str) -> str:
    """What the innermost folder that is named for one says."""
    return next(filter(None, map(image_set_named, reversed(path.split("/")[:-1]))), "")


def image_set_of_list(path: str) -> str:
    """Of a file that labels many images: instances_val2017.json, train.csv, or any file in a folder named valid."""
    words = re.findall(r"[a-z]+", name_of(path).lower())
    return next(filter(None, map(_IMAGE_SETS.get, reversed(words))), "") or image_set_of(path)


def may_be_one_set(first: str, second: str) -> bool:
    return first in second or second in first  # trainval holds train and val, and an empty name says nothing


def is_mask(photo: str) -> bool:
    return not _MASK_FOLDERS.isdisjoint(photo.lower().split("/")[:-1])


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def joined(*parts: str) -> str:
    return "/".join(filter(None, parts))


def without_suffix(path: str) -> str:
    """Takes off a photo's extension only: the dots in other names are part of them."""
    stem, dot, ending = path.rpartition(".")
    return stem if dot + ending.lower() in SUFFIXES and name_of(stem) else path


def as_id(path: str) -> str:
    return unicodedata.normalize("NFC", without_suffix(path))


def split_at(path: str, names: Iterable[str]) -> tuple[str, str] | None:
    """The path up to and including its last folder that has one of these names, and the rest."""
    parts = path.split("/")
    at = next((at for at in range(len(parts) - 1, 0, -1) if parts[at - 1].lower() in names), None)
    return None if at is None else ("/".join(parts[:at]), "/".join(parts[at:]))


def endings(path: str) -> list[str]:
    """The path, and then it without each of its folders in turn."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def common_folder(folders: Iterable[str]) -> str:
    shared = []
    for parts in zip(*(folder.split("/") for folder in set(folders)), strict=False):
        if len(set(parts)) > 1:
            break
        shared.append(parts[0])
    return "/".join(shared)


def below(folder: str, path: str) -> str:
    return path.removeprefix(f"{folder}/")
