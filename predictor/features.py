"""From photos to feature vectors, in batches, with decoding done beside the network's work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from itertools import islice
from typing import TypeVar

import numpy as np
from PIL import Image

from howhard.files import photos
from predictor.recipe import EDGE_BACKBONE, Recipe
from predictor.weights import weights_folder

BATCH = 16
Source = Callable[[], bytes] | Image.Image
"""A photo: a function that reads its file, or an image in memory."""


Result = TypeVar("Result")


def cores() -> int:
    """`HOWHARD_THREADS` leaves some for other work."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = os.environ.get("HOWHARD_THREADS", "")
    return max(1, int(wanted)) if wanted.isdecimal() else available


def prepared(
    sources: Iterable[Source], prepare: Callable[[Image.Image], Result], at_least: int | None = None
) -> Iterator[Result | photos.DamagedPhoto]:
    """Decode each photo and pass it to `prepare`, on every core, in order and in flat memory.

    With `at_least`, a large JPEG is decoded at a reduced size whose sides are no shorter than that.
    """

    def work(source: Source) -> Result | photos.DamagedPhoto:
        try:
            photo = photos.as_seen(source) if isinstance(source, Image.Image) else photos.decode(source(), at_least)
        except photos.DamagedPhoto as error:
            return error
        except OSError as error:
            return photos.DamagedPhoto(f"the file cannot be read ({error.strerror or error})")
        return prepare(photo)

    pool = ThreadPoolExecutor(threads := cores())
    ahead: deque[Future[Result | photos.DamagedPhoto]] = deque()
    try:
        for source in sources:
            ahead.append(pool.submit(work, source))
            if len(ahead) > max(4 * threads, BATCH):
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def extract(
    sources: Iterable[Source], recipe: Recipe, device: str = "auto"
) -> Iterator[np.ndarray | photos.DamagedPhoto]:
    """A vector for each source in order, or the reason why it has none. Memory stays flat."""
    remaining = iter(sources)
    with ThreadPoolExecutor(max_workers=4) as pool:

        def start_batch() -> list:
            return [pool.submit(_pixels, source, recipe.size) for source in islice(remaining, BATCH)]

        ahead = start_batch()
        while ahead:
            batch, ahead = [decoding.result() for decoding in ahead], start_batch()
            whole = [pixels for pixels in batch if isinstance(pixels, np.ndarray)]
            # Rounded here as in the cache, so that a score never depends on whether its features were cached.
            vectors = iter(_backbone(recipe, device)(np.stack(whole)).astype(np.float16) if whole else ())
            yield from (next(vectors) if isinstance(pixels, np.ndarray) else pixels for pixels in batch)


@lru_cache(maxsize=2)
def _backbone(recipe: Recipe, device: str) -> Callable[[np.ndarray], np.ndarray]:
    """Cached, which is what keeps a prediction worker warm."""
    if recipe.backbone == EDGE_BACKBONE:
        from predictor.edge_features import describe

        return describe
    folder = weights_folder(recipe)
    from predictor.networks import Network

    return Network(folder, device)


def _pixels(source: Source, size: int) -> np.ndarray | photos.DamagedPhoto:
    try:
        photo = photos.as_seen(source) if isinstance(source, Image.Image) else photos.decode(source(), 2 * size)
    except photos.DamagedPhoto as error:
        return error
    except OSError as error:
        return photos.DamagedPhoto(f"the file cannot be read ({error.strerror or error})")
    return np.asarray(photo.resize((size, size), Image.Resampling.BICUBIC))
