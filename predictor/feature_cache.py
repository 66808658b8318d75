"""Features kept by photo content and recipe, so that training again is quick and a killed extraction resumes."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress, silent
from predictor.features import Source, extract
from predictor.recipe import Recipe


def feature_matrix(
    photos: Sequence[tuple[str, str, Source]], recipe: Recipe, folder: Path, device: str, progress: Progress
) -> np.ndarray:
    """A row for each photo, given as its name, content hash and source."""
    found = cached_features({key: source for _, key, source in photos}, recipe, folder, device, progress)
    vectors = []
    for name, key, _ in photos:
        if not isinstance(vector := found[key], np.ndarray):
            raise HowhardError(f"image {name}: {vector}")
        vectors.append(vector)
    return np.stack(vectors)


def cached_features(
    sources: Mapping[str, Source], recipe: Recipe, folder: Path, device: str = "auto", progress: Progress = silent
) -> dict[str, np.ndarray | DamagedPhoto]:
    """The features of `sources`, which are keyed by content hash. Only those not in `folder` are computed."""
    folder.mkdir(parents=True, exist_ok=True)
    found: dict[str, np.ndarray | DamagedPhoto] = {}
    with closing(sqlite3.connect(folder / f"{recipe.key}.sqlite3", timeout=60, isolation_level=None)) as cache:
        cache.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS features (photo TEXT PRIMARY KEY, vector BLOB NOT NULL)"
        )
        for photo in sources:
            if row := cache.execute("SELECT vector FROM features WHERE photo = ?", [photo]).fetchone():
                found[photo] = np.frombuffer(row[0], dtype="<f2")
        missing = [photo for photo in sources if photo not in found]
        progress("Extracting features", len(found), len(sources))
        for photo, vector in zip(missing, extract((sources[photo] for photo in missing), recipe, device), strict=True):
            found[photo] = vector
            if isinstance(vector, np.ndarray):
                cache.execute("INSERT OR REPLACE INTO features VALUES (?, ?)", [photo, vector.astype("<f2").tobytes()])
            progress("Extracting features", len(found), len(sources))
    return found
