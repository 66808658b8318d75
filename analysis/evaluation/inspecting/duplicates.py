"""Near-duplicates, from the predictor's embeddings. `benchmarks.inspecting.duplicates` measures the thresholds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from analysis.evaluation.collection import Photo
from annotation.datasets.layout import may_be_one_set
from howhard.files.appearance import HASH_BYTES, SIDE, appearance_of, look_alikes
from howhard.files.memory import one_photo
from howhard.files.photos import DamagedPhoto, decode
from predictor.backbone_spec import DEFAULT_BACKBONE
from predictor.inference import Prediction
from predictor.model import Model
from predictor.one_pass.scorer import OnePassScorer

SURE = 0.93
"""The cosine from which two everyday photos are near-duplicates. Different bicycles against a wall reach 0.91."""
POSSIBLE = 0.6
"""From here, their perceptual hashes decide: a mirrored or grey copy can be further off than another photo."""
_TILE = 1024


class Duplicates(NamedTuple):
    groups: list[list[str]]
    """Photos that a chain of near-duplicates joins."""
    across: dict[str, str]
    """For each photo that has one, its closest near-duplicate in another split."""


def find_duplicates(photos: Sequence[Photo], predictions: Mapping[str, Prediction], model: Model) -> Duplicates:
    """All pairs are compared, a tile at a time, and no list of pairs is kept: a video's frames would have millions."""
    names, set_of = np.unique([photo.image_set for photo in photos], return_inverse=True)
    are_apart = np.array([[not may_be_one_set(one, other) for other in names] for one in names])
    group, twin, closeness = np.arange(len(photos)), np.full(len(photos), -1), np.zeros(len(photos))
    for rows, columns, cosines in _tiles(photos, [predictions[photo.image] for photo in photos], model):
        first, second = np.nonzero(cosines)
        links = coo_array((np.ones(len(first)), (group[rows[first]], group[columns[second]])), (len(photos),) * 2)
        group = connected_components(links, directed=False)[1][group]
        crossing = cosines * are_apart[np.ix_(set_of[rows], set_of[columns])]
        for these, those, tile in ((rows, columns, crossing), (columns, rows, crossing.T)):
            is_closer = (best := tile.max(axis=1)) > closeness[these]
            twin[these[is_closer]], closeness[these[is_closer]] = those[tile.argmax(axis=1)[is_closer]], best[is_closer]
    members = defaultdict(list)
    for photo, number in zip(photos, group.tolist(), strict=True):
        members[number].append(photo.image)
    across = {photo.image: photos[other].image for photo, other in zip(photos, twin, strict=True) if other >= 0}
    return Duplicates([images for images in members.values() if len(images) > 1], across)


def _tiles(
    photos: Sequence[Photo], predictions: Sequence[Prediction], model: Model
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The places of some photos, those of others, and their cosines, which are 0 but for near-duplicates."""
    # To the network, different drawings or screenshots are much alike, and other networks have other scales.
    is_measured = isinstance(model.scorer, OnePassScorer) and model.scorer.extractor.spec.backbone == DEFAULT_BACKBONE
    is_plain = np.array([is_measured and each.unfamiliar is False for each in predictions])
    appearance = cache(lambda at: _appearance(photos[at]))
    blocks = np.split(np.arange(len(photos)), range(_TILE, len(photos), _TILE))
    for rows, columns in combinations_with_replacement(blocks, 2):
        ours, theirs = (np.array([predictions[at].embedding for at in block], np.float32) for block in (rows, columns))
        cosines = ours @ theirs.T * (rows[:, None] < columns)
        is_alike = (cosines >= SURE) & is_plain[rows, None] & is_plain[columns]
        in_doubt = (cosines >= POSSIBLE) & ~is_alike
        down, across = np.flatnonzero(in_doubt.any(axis=1)), np.flatnonzero(in_doubt.any(axis=0))
        hashes = map(appearance, rows[down].tolist()), map(appearance, columns[across].tolist())
        for row, found in zip(down, look_alikes(*hashes), strict=True):
            is_alike[row, across[found]] |= in_doubt[row, across[found]]
        if is_alike.any():
            yield rows, columns, cosines * is_alike


@one_photo()
def _appearance(photo: Photo) -> str:
    """A photo that has gone since it was scored gets a hash of its own, which looks like no other."""
    try:
        if photo.read:
            return appearance_of(decode(photo.read(), SIDE))
    except (DamagedPhoto, FileNotFoundError):
        pass
    return np.random.default_rng(list(photo.image.encode())).bytes(HASH_BYTES).hex()
