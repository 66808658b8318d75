"""Knowing scored photos by their appearance, so that copies stay together and no model is tested on what it knows."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from howhard.files.appearance import SIDE, AppearanceIndex, appearance_of
from howhard.files.copies import group_copies
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress, silent
from predictor.feature_cache import cached_by_hash
from predictor.features import Source, prepared
from predictor.learning import Photo, ScoredPhoto


def recognised(photos: Sequence[ScoredPhoto], cache_dir: Path, progress: Progress = silent) -> list[ScoredPhoto]:
    """The photos, each with its appearance and its group. A study's come with both, and are not read again."""
    known = [photo for photo in photos if photo.appearance]
    unknown = [photo for photo in photos if not photo.appearance]
    appearances = {photo.content_hash: photo.appearance for photo in known}
    groups = {photo.content_hash: photo.group for photo in known}
    if unknown:
        hashed = cached_by_hash("appearances", unknown, _hashes, cache_dir, "Recognising the photos", progress)
        appearances |= {key: array.tobytes().hex() for key, array in hashed}
        readers = {photo.content_hash: photo.source for photo in photos if callable(photo.source)}
        groups = group_copies(dict(sorted(appearances.items())), lambda key: readers[key](), groups, progress)
    # Named after a photo that is here, so that a split does not depend on what other studies hold.
    names = {groups[key]: key for key in sorted(groups, reverse=True)}
    return [
        replace(photo, appearance=appearances[photo.content_hash], copy_group=names[groups[photo.content_hash]])
        for photo in photos
    ]


def count_known(hashes: Collection[str], appearances: Collection[str], photos: Iterable[Photo]) -> int:
    """How many of the photos a model learned from, given the content hashes and the appearances that it keeps.

    It keeps no pixels, so a photo that only looks like one of them counts too.
    """
    index = AppearanceIndex(appearances)
    return sum(
        photo.content_hash in hashes or bool(photo.appearance and index.near(photo.appearance)) for photo in photos
    )


def first_of_each_group(photos: Sequence[Photo]) -> np.ndarray:
    """The position of each group's first photo, rising. Copies add no evidence, and would narrow an interval."""
    return np.sort(np.unique([photo.group for photo in photos], return_index=True)[1])


def _hashes(sources: Iterable[Source]) -> Iterator[np.ndarray | DamagedPhoto]:
    return prepared(sources, lambda photo: np.frombuffer(bytes.fromhex(appearance_of(photo)), np.uint8), SIDE)
