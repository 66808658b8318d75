"""Telling segmentation masks from photos, so that their folders are not taken for classes."""

import re
from collections import defaultdict
from contextlib import suppress

from PIL import Image

from annotation.datasets.layout import PHOTO_FOLDERS, folder_of, name_of, without_suffix
from annotation.datasets.tree import Tree
from howhard.errors import HowhardError
from howhard.files.memory import one_photo
from howhard.files.photos import FORMATS, decode, read_photo, suffix_of

_ONLY_OF_MASKS = re.compile(r"(?i)(^|/)(segmentation(class|object)\w*|gt(fine|coarse)|trimaps)(/|$)")
_MASK_ENDING = re.compile(r"(?i)[-_ ](mask|seg|segmentation|gt|label|labels)(_\d+)?$")
_MAYBE_OF_MASKS = re.compile(r"(?i)mask|label|annot|seg|truth|(?<![a-z])gt(?![a-z])")
_OF_PHOTOS = {*PHOTO_FOLDERS, "image", "img", "imgs", "rgb", "photos"}
_LOSSLESS = (".png", ".bmp", ".gif", ".tif", ".tiff")
_MOST_COLOURS = 32


def folder_of_masks(tree: Tree, class_of: dict[str, str]) -> str | None:
    """A folder whose pictures are about another folder's photos. `class_of` has what each folder would be read as."""
    by_folder: dict[str, list[str]] = defaultdict(list)
    by_stem: dict[str, list[str]] = defaultdict(list)
    for photo in tree.photos:
        by_folder[folder_of(photo)].append(photo)
        if len(namesakes := by_stem[_stem(photo)]) < 8:
            namesakes.append(photo)
    for folder, photos in by_folder.items():
        if _ONLY_OF_MASKS.search(folder):
            return folder
        twins = [
            [other for other in by_stem[_stem(photo)] if class_of[folder_of(other)] != class_of[folder]]
            for photo in photos[:5]
        ]
        if not class_of[folder] or not all(twins):
            continue
        # Classes often number their photos alike, so names alone settle it only beside a folder such as images/.
        if all(any(_is_in_photo_folder(other, class_of) for other in others) for others in twins):
            return folder
        if all(_is_like_a_mask(tree, photo) for photo in photos[:5]) and not _is_like_a_mask(tree, twins[0][0]):
            return folder
    return None


def is_mask_beside_its_photo(tree: Tree, picture: str) -> bool:
    """Such as a_mask.png beside a.png."""
    stem = without_suffix(picture)
    if suffix_of(picture) not in _LOSSLESS:
        return False
    return (shorter := _MASK_ENDING.sub("", stem)) != stem and bool(tree.photos_named(shorter))


def _stem(photo: str) -> str:
    return _MASK_ENDING.sub("", without_suffix(name_of(photo)))


def _is_in_photo_folder(photo: str, class_of: dict[str, str]) -> bool:
    name = class_of[folder_of(photo)]
    return name.lower() in _OF_PHOTOS if name else not _OF_PHOTOS.isdisjoint(photo.lower().split("/")[:2])


@one_photo()
def _is_like_a_mask(tree: Tree, picture: str) -> bool:
    """It has few colours, and either one channel or a name that says so."""
    if suffix_of(picture) in _LOSSLESS:
        with suppress(HowhardError):
            path = tree.photo_root / picture
            if decode(read_photo(path)).getcolors(_MOST_COLOURS):
                with Image.open(path, formats=FORMATS) as opened:
                    return len(opened.getbands()) == 1 or bool(_MAYBE_OF_MASKS.search(picture))
    return False
