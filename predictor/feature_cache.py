"""Features kept by photo content and recipe, so that training again is quick and a killed extraction resumes."""

import io
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress, silent
from predictor.features import Source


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
