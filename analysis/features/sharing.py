"""The side of the job that needs the features: it offers shards to the other workers, and works through them too.

It never waits. When no shard is left on offer, it does those that others have not finished. So one worker alone
cannot deadlock, and a helper that dies, hangs or lacks the backbone costs only the shard that it held.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from analysis.features.packs import make_pack, new_packs, pack_name, read_pack
from analysis.features.tasks import extract_shard
from howhard import __version__
from howhard.jobs.models import Job
from howhard.jobs.queueing import CURRENT_JOB, enqueue
from predictor.feature_cache import FILLER, ArrayCache, Portable
from predictor.features import Source

logger = logging.getLogger(__name__)
SHARD_PHOTOS = {"cpu": 64, "cuda": 1024}
"""Whole windows of `predictor.features`, so that a photo is in the same batch as it would be with no shards."""
ON_OFFER = 32
"""Shards at a time, so that other jobs need not queue behind all of them."""


@contextmanager
def shared_extraction() -> Iterator[None]:
    """Inside, features of stored photos are extracted in shards, where a bucket lets other machines take part."""
    token = FILLER.set(_fill if settings.BUCKET_URL else None)
    try:
        yield
    finally:
        FILLER.reset(token)


def _fill(cache: ArrayCache, wanted: Mapping[str, Source], compute: Portable, report: Callable[[int], None]) -> None:
    for pack in new_packs(cache):
        report(0)
        read_pack(pack, cache)
        _jobs(pack).delete()  # left by a job that was killed
    missing = cache.lacking(wanted)
    size = SHARD_PHOTOS[compute.settings.get("device", "cpu")]
    waiting = deque(missing[at : at + size] for at in range(0, len(missing), size))
    order: dict[str, Any] = {"kind": compute.kind, "settings": dict(compute.settings), "release": __version__}
    offered: dict[str, list[str]] = {}
    done = len(wanted) - len(missing)
    try:
        while waiting or offered:
            while waiting and len(offered) < ON_OFFER:
                photos = waiting.popleft()
                offered[pack := pack_name(cache, photos)] = photos
                enqueue(extract_shard, _subject(pack), part_of=CURRENT_JOB.get(), pack=pack, photos=photos, **order)
            pack = _next_of(list(offered))
            _jobs(pack).delete()
            sources = {photo: wanted[photo] for photo in offered.pop(pack)}
            make_pack(pack, sources, compute, lambda more, before=done: report(before + more))  # type: ignore[misc]
            read_pack(pack, cache)
            report(done := done + len(sources))
    finally:
        _jobs(*offered).exclude(state=Job.State.CANCELLED).delete()  # by those, a watchdog finds a helper that is stuck


def _next_of(packs: list[str]) -> str:
    """The next pack: one that a helper ended, or the last unbegun (helpers go from the first), or the oldest."""
    jobs = {job.subject: job for job in _jobs(*packs).only("subject", "state", "error")}
    for pack in packs:
        if (job := jobs.get(_subject(pack))) is None or job.is_over:
            if job and job.error:
                logger.warning("Another worker could not extract %s: %s", pack, job.error)
            return pack
    return next((pack for pack in reversed(packs) if jobs[_subject(pack)].state == Job.State.QUEUED), packs[0])


def _jobs(*packs: str) -> QuerySet[Job]:
    return Job.objects.filter(subject__in=[_subject(pack) for pack in packs])


def _subject(pack: str) -> str:
    return f"shard:{pack.split('/', 1)[1]}"
