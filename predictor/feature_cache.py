"""Features kept by photo content and recipe, so that training again is quick and a killed extraction resumes."""

import io
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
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
    compute = partial(extract, recipe=recipe, device=device)
    return dict(cached_arrays(recipe.key, sources, compute, folder, "Extracting features", progress))


def cached_arrays(
    name: str,
    sources: Mapping[str, Source],
    compute: Callable[[Iterable[Source]], Iterable[np.ndarray | DamagedPhoto]],
    folder: Path,
    step: str,
    progress: Progress = silent,
) -> Iterator[tuple[str, np.ndarray | DamagedPhoto]]:
    """Each content hash of `sources` with its array, in order. Only those not in the cache `name` are computed.

    Whatever changes the arrays must change `name`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / f"{name}.sqlite3", timeout=60, isolation_level=None)) as cache:
        cache.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS arrays (photo TEXT PRIMARY KEY, npy BLOB NOT NULL)"
        )
        known = {
            photo for photo in sources if cache.execute("SELECT 1 FROM arrays WHERE photo = ?", [photo]).fetchone()
        }
        missing = [source for photo, source in sources.items() if photo not in known]
        computed = iter(compute(missing) if missing else ())
        for done, photo in enumerate(sources):
            progress(step, done, len(sources))
            if photo in known:
                (npy,) = cache.execute("SELECT npy FROM arrays WHERE photo = ?", [photo]).fetchone()
                yield photo, np.load(io.BytesIO(npy))
                continue
            if isinstance(array := next(computed), np.ndarray):
                np.save(stream := io.BytesIO(), array, allow_pickle=False)
                cache.execute("INSERT OR REPLACE INTO arrays VALUES (?, ?)", [photo, stream.getvalue()])
            yield photo, array
        progress(step, len(sources), len(sources))
