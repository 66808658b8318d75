"""From files to a backbone's layers, with every core or the GPU kept busy."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from howhard.errors import StorageUnavailable
from howhard.files import photos
from howhard.files.memory import one_photo
from predictor.backbone_spec import BackboneSpec
from predictor.backbones import Layer
from predictor.backbones.loading import load_backbone

_AHEAD = 16
_GPU_WINDOW = 512
_GPU_BATCH = 128
_CPU_BATCH = 8
Source = Callable[[], bytes] | Image.Image
"""A photo: a function that reads its file, or an image in memory."""
Compute = Callable[[Iterable[Source]], Iterable[np.ndarray | photos.DamagedPhoto]]
"""Gives each photo's array, in order, or the reason why it has none."""

Result = TypeVar("Result")


def cores() -> int:
    """How many threads to use: all the cores, unless `HOWHARD_THREADS` leaves some for other work."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = os.environ.get("HOWHARD_THREADS", "")
    return max(1, int(wanted)) if wanted.isdecimal() else available


def prepared(
    sources: Iterable[Source],
    prepare: Callable[[Image.Image], Result],
    at_least: int | None = None,
    ahead_by: int = _AHEAD,
) -> Iterator[Result | photos.DamagedPhoto]:
    """Decode each photo and pass it to `prepare`, on every core, in order and in flat memory.

    With `at_least`, a large JPEG is decoded at a reduced size whose sides are no shorter than that.
    """

    @one_photo()
    def work(source: Source) -> Result | photos.DamagedPhoto:
        try:
            if isinstance(source, Image.Image):
                photo = photos.as_seen(source, shrink=bool(at_least))
            else:
                photo = photos.decode(source(), at_least)
        except photos.DamagedPhoto as error:
            return error
        except StorageUnavailable:
            raise
        except OSError as error:
            return photos.DamagedPhoto(f"the file cannot be read ({error.strerror or error})")
        return prepare(photo)

    pool = ThreadPoolExecutor(threads := cores())
    ahead: deque[Future[Result | photos.DamagedPhoto]] = deque()
    try:
        for source in sources:
            ahead.append(pool.submit(work, source))
            if len(ahead) > max(4 * threads, ahead_by):
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def extract(
    sources: Iterable[Source], spec: BackboneSpec, describe: Callable[[list[Layer]], Any], device: str = "auto"
) -> Iterator[np.ndarray | photos.DamagedPhoto]:
    """What `describe` makes of each photo's layers, in order, or the reason why there are none.

    `describe` works on a batch, and runs where the backbone does. Its result is rounded to 16 bits, as in the cache,
    so that a score never depends on whether its features were cached.
    """
    backbone, in_torch = load_backbone(spec, device)
    if in_torch:
        yield from _in_batches(sources, backbone, describe, spec.decode_at)
        return

    def one(photo: Image.Image) -> np.ndarray:
        return describe(backbone.layers(backbone.pixels(photo)[None]))[0].astype(np.float16)

    with threadpool_limits(1, "blas"):  # idle BLAS threads spin, and would take a third of the cores' time
        yield from prepared(sources, one, spec.decode_at)


def _in_batches(
    sources: Iterable[Source], backbone: Any, describe: Callable[[list[Layer]], Any], decode_at: int
) -> Iterator[np.ndarray | photos.DamagedPhoto]:
    """`extract` for torch: the next window of photos is decoded while this one runs, in batches of one shape."""
    from predictor.networks import naming_lack_of_memory

    on_gpu = backbone.device.type == "cuda"
    window, batch = (_GPU_WINDOW, _GPU_BATCH) if on_gpu else (_AHEAD, _CPU_BATCH)
    decoded: Iterator[Any] = prepared(sources, backbone.pixels, decode_at, ahead_by=window)
    while results := list(islice(decoded, window)):
        by_shape = defaultdict(list)
        for place, pixels in enumerate(results):
            if isinstance(pixels, np.ndarray):
                by_shape[pixels.shape].append(place)
        groups = [places[at : at + batch] for places in by_shape.values() for at in range(0, len(places), batch)]
        # All are started before any is fetched, because fetching waits for the GPU.
        with naming_lack_of_memory():
            running = [describe(backbone.layers(np.stack([results[place] for place in group]))) for group in groups]
            for group, described in zip(groups, running, strict=True):
                for place, array in zip(group, described.half().cpu().numpy(), strict=True):
                    results[place] = array
        yield from results
