"""The files of a data set. A path in a label file is only ever looked up in this list, so it cannot reach outside."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from annotation.datasets.layout import (
    PHOTO_FOLDERS,
    as_id,
    folder_of,
    image_set_of,
    is_mask,
    may_be_one_set,
    name_of,
    without_suffix,
)
from howhard.files.photos import suffix_of

_UPLOAD_PREFIX = re.compile(r"(?<![^/])[0-9a-f]{8}(-|__)(?=[^/]+$)")  # which Label Studio puts before a file's name

Found = tuple[str, ...]
"""The photos that a name may mean: none, one, or several where it is ambiguous."""


class Tree:
    def __init__(self, root: Path, photo_root: Path, photos: list[str], others: list[str], chosen: str = "") -> None:
        """`photos` are paths from `photo_root`, and `others` from `root`. `chosen` is the one label file to read."""
        self.root, self.photo_root, self.photos, self.chosen = root, photo_root, photos, chosen
        self.keeps_codes = False
        """Whether a class may be a code that no file names, as it may where nobody is asked about it."""
        self._others: dict[str, list[str]] = defaultdict(list)
        for name in others:
            self._others[suffix_of(name)].append(name)

    def files(self, *suffixes: str) -> list[str]:
        return [name for suffix in suffixes for name in self._others.get(suffix, ())]

    def other_files(self) -> list[str]:
        return self.files(*self._others)

    def where(self, name: str) -> str:
        return f"{self.root}/{name}"

    def photos_named(self, name: str) -> Found:
        """With any extension and in any case, unless some match more exactly."""
        found = self._by_key.get(_key(name), ())
        for exact in (str, as_id):
            if len(found) > 1:
                found = tuple(photo for photo in found if exact(photo) == exact(name)) or found
        if len(found) > 1:
            found = tuple(photo for photo in found if name_of(photo) == name_of(name)) or found
        return found

    def has_photos_below(self, folder: str) -> bool:
        return not folder or _key(f"{folder}/") in self._folders

    def pair(
        self, names: Sequence[str], guesses: Callable[[int], Iterable[str]], image_set: Callable[[int], str]
    ) -> list[Found]:
        """The photo of each name: at the first of its guessed paths that exists, or else by the end of its path.

        The callables take a name's index. A name with an image set never gets a photo from another set's folder.
        """
        found: list[Found] = [()] * len(names)
        taken: set[str] = set()
        for must_be_exact in (True, False):
            for at, name in enumerate(names):
                photos = () if found[at] else next(filter(None, map(self.photos_named, guesses(at))), ())
                if photos and (_is_exact(photos[0], name) if must_be_exact else taken.isdisjoint(photos)):
                    found[at] = photos
                    taken.update(photos)
        free = defaultdict(list)
        for photo in self.photos:
            if photo not in taken:
                free[name_of(_key(photo))].append(photo)
        left: dict[str, dict[int, str]] = defaultdict(dict)
        for at, name in enumerate(names if free else ()):
            for spelled in () if found[at] else (name, _UPLOAD_PREFIX.sub("", name)):
                if (stem := name_of(_key(spelled))) in free:
                    left[stem][at] = spelled
                    break
        for stem, wanted in left.items():
            for at, photos in self._pair_by_ending(wanted, free[stem], image_set).items():
                found[at] = photos
        return found

    def _pair_by_ending(
        self, wanted: dict[int, str], photos: list[str], image_set: Callable[[int], str]
    ) -> dict[int, Found]:
        """Among namesakes, the longest shared endings first."""
        found: dict[int, Found] = {}
        stated = {name_of(name) for name in wanted.values()}
        free = dict.fromkeys(photo for photo in photos if name_of(photo) in stated or not is_mask(photo))
        for length in range(max(name.count("/") for name in wanted.values()) + 1, 0, -1):
            ending_in = defaultdict(list)
            for photo in free:
                ending_in[_ending(photo, length)].append(photo)
            claims = defaultdict(list)
            for at, name in wanted.items():
                # Where its own folder is there and lacks it, a namesake in another is another photo.
                is_missing = length == 1 and name_of(folder_of(_key(name))) in self._folder_names
                if at not in found and name.count("/") + 1 >= length and not is_missing:
                    fitting = [
                        p for p in ending_in[_ending(name, length)] if may_be_one_set(image_set(at), image_set_of(p))
                    ]
                    claims[tuple([p for p in fitting if name_of(p) == name_of(name)] or fitting)].append(at)
            for fitting_photos, claimants in claims.items():
                if fitting_photos and len({_key(wanted[at]) for at in claimants}) == 1:
                    found[max(claimants, key=lambda at: _is_exact(fitting_photos[0], wanted[at]))] = fitting_photos
                for photo in fitting_photos:
                    free.pop(photo, None)
        return found

    @cached_property
    def image_sets(self) -> set[str]:
        return set(map(image_set_of, self.photos)) - {""}

    @cached_property
    def _by_key(self) -> dict[str, Found]:
        index: dict[str, Found] = {}
        for photo in self.photos:
            key = _key(photo)
            index[key] = (*index.get(key, ()), photo)
        return index

    @cached_property
    def _folders(self) -> set[str]:
        """Each with a slash at its end."""
        direct = {f"{folder_of(key)}/" for key in self._by_key}
        return {folder[: at + 1] for folder in direct for at, mark in enumerate(folder) if mark == "/"}

    @cached_property
    def _folder_names(self) -> set[str]:
        return {name_of(folder_of(key)) for key in self._by_key} - {"", *PHOTO_FOLDERS}


def _key(path: str) -> str:
    return as_id(path).lower().replace("\N{NO-BREAK SPACE}", " ")


def _ending(path: str, length: int) -> str:
    return "/".join(_key(path).split("/")[-length:])


def _is_exact(photo: str, name: str) -> bool:
    return name_of(name) in (name_of(photo), name_of(without_suffix(photo)))
