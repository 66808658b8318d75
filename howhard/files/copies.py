"""Sorting photos into groups of copies: the hash finds the few that look alike, and their pixels decide."""

from collections.abc import Callable, Mapping
from functools import lru_cache

from PIL import Image

from howhard.files.appearance import AppearanceIndex
from howhard.files.memory import one_photo
from howhard.files.photos import DamagedPhoto, decode
from howhard.files.same_picture import LONGEST_SIDE, is_same_picture, within_limit
from howhard.progress import Progress, silent

MOST_COMPARED = 6
"""Of the look-alikes of one photo. Without a limit, displays of one layout would be compared in all their pairs."""


def group_copies(
    appearances: Mapping[str, str],
    read: Callable[[str], bytes],
    settled: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> dict[str, str]:
    """Each photo's group, which is named after its first photo. All keys are content hashes.

    Those in `settled` keep the group that it gives them. The others, in order, join a group or start one. Two groups
    never merge, so no chain of small steps joins two different pictures, and what is stored about a group stays true.
    """

    @lru_cache(maxsize=4 * MOST_COMPARED)
    @one_photo()
    def pixels(key: str) -> Image.Image:
        return within_limit(decode(read(key), 2 * LONGEST_SIDE))

    def is_copy(key: str, other: str) -> bool:
        try:
            return is_same_picture(pixels(key), pixels(other))
        except (FileNotFoundError, DamagedPhoto):  # nobody can be shown it, and whatever needs it will name it
            return False

    groups = dict(settled or {})
    new = [key for key in appearances if key not in groups]
    indexed = list(groups)
    index = AppearanceIndex(appearances[key] for key in indexed)
    for done, key in enumerate(new):
        progress("Finding copies", done, len(new))
        alike = [indexed[at] for at in index.near(appearances[key])[:MOST_COMPARED]]
        groups[key] = next((groups[other] for other in alike if is_copy(key, other)), key)
        index.add(appearances[key])
        indexed.append(key)
    return groups
