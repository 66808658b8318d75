"""Knowing scored photos by their appearance, so that copies stay together and no model is tested on what it knows."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from howhard.files.appearance import SIDE, appearance_of, look_alikes
from howhard.files.copies import group_copies
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress, silent
from predictor.feature_cache import cached_by_hash
from predictor.features import Source, prepared
from predictor.learning import Photo

MIN_PHOTOS = 12
LARGEST_CLUSTER = 10
"""Different pictures. More than that are a kind of display, and not versions of one photo."""
AnyPhoto = TypeVar("AnyPhoto", bound=Photo)


def recognised(photos: Sequence[AnyPhoto], cache_dir: Path, progress: Progress = silent) -> list[AnyPhoto]:
    """The photos, each with its appearance, group and cluster. A study's have the first two, and are not read."""
    known = [photo for photo in photos if photo.appearance]
    unknown = [photo for photo in photos if not photo.appearance]
    appearances = {photo.content_hash: photo.appearance for photo in known}
    groups = {photo.content_hash: photo.group for photo in known}
    if unknown:
        appearances |= appearances_of(unknown, cache_dir, progress)
        readers = {photo.content_hash: photo.source for photo in photos if callable(photo.source)}
        groups = group_copies(dict(sorted(appearances.items())), lambda key: readers[key](), groups, progress)
    # Named after a photo that is here, so that a split does not depend on what other studies hold.
    names = {groups[key]: key for key in sorted(groups, reverse=True)}
    photos = [
        replace(photo, appearance=appearances[photo.content_hash], copy_group=names[groups[photo.content_hash]])
        for photo in photos
    ]
    return [replace(photo, look_alike_cluster=key) for photo, key in zip(photos, clusters_of(photos), strict=True)]


def appearances_of(photos: Sequence[Photo], cache_dir: Path, progress: Progress = silent) -> dict[str, str]:
    """By content hash, in the photos' order."""
    hashed = cached_by_hash("appearances", photos, _hashes, cache_dir, "Recognising the photos", progress)
    return {key: array.tobytes().hex() for key, array in hashed}


def clusters_of(photos: Sequence[Photo]) -> list[str]:
    """Each photo's cluster: the groups of copies that a chain of look-alikes joins, such as a photo and its trims.

    Groups stay apart where their cluster would be too large, or where too few clusters would be left to split.
    """
    names, group_of = np.unique([photo.group for photo in photos], return_inverse=True)
    appearances = [photo.appearance for photo in photos if photo.appearance]
    hashed = group_of[[bool(photo.appearance) for photo in photos]]
    apart, joined = np.arange(len(names)), np.arange(len(names))
    for group, alike in zip(hashed, look_alikes(appearances, appearances), strict=True):
        met = joined[np.append(hashed[alike], group)]
        if np.ptp(met):
            joined[np.isin(joined, met)] = met.min()
    joined = np.where(np.bincount(joined)[joined] <= LARGEST_CLUSTER, joined, apart)
    return names[(joined if len(set(joined)) >= MIN_PHOTOS else apart)[group_of]].tolist()


def count_known(hashes: Collection[str], appearances: Collection[str], photos: Sequence[Photo]) -> int:
    """How many of the photos a model learned from, given the content hashes and the appearances that it keeps.

    It keeps no pixels, so a photo that only looks like one of them counts too.
    """
    others = [photo for photo in photos if photo.content_hash not in hashes]
    alike = look_alikes((photo.appearance for photo in others if photo.appearance), appearances)
    return len(photos) - len(others) + sum(places.size > 0 for places in alike)


def first_of_each_group(photos: Sequence[Photo]) -> np.ndarray:
    """The position of each group's first photo, rising. Copies add no evidence, and would narrow an interval."""
    return np.sort(np.unique([photo.group for photo in photos], return_index=True)[1])


def one_of_each_cluster(photos: Sequence[Photo]) -> np.ndarray:
    """The positions of the photos that a test figure counts. The clusters must be whole.

    It is the picture that names the cluster, since the first might always be, say, the one without a target. They go
    by their content, so that a bootstrap draws the same photos whatever they are called.
    """
    counted = [at for at in first_of_each_group(photos) if photos[at].group == photos[at].cluster]
    return np.array(sorted(counted, key=lambda at: photos[at].cluster), int)


def _hashes(sources: Iterable[Source]) -> Iterator[np.ndarray | DamagedPhoto]:
    return prepared(sources, lambda photo: np.frombuffer(bytes.fromhex(appearance_of(photo)), np.uint8), SIDE)
