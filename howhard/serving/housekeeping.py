"""Chores on a clock. Each is safe to run in several processes at once."""

import logging
import threading
import time
from collections.abc import Callable, Iterable

from django.contrib.sessions.backends.db import SessionStore
from django.db import close_old_connections

from analysis.batches.files import discard_unnamed_files
from analysis.concepts.tasks import follow_click_streams
from analysis.keeping.tasks import resume_deletions
from analysis.scores.adaptive_collection import extend_adaptive_studies
from analysis.scores.tasks import score_quiet_studies
from analysis.uploads.waiting import discard_abandoned_uploads
from annotation.collecting.absence import settle_absent, settle_closed, shorten_overlong_leases
from annotation.collecting.truths import settle_open_studies
from annotation.importing.unfinished import clear_up_killed_imports
from annotation.tasks import resume_study_jobs
from howhard.errors import StorageUnavailable
from howhard.jobs.broker import drop_delivered_messages
from howhard.jobs.outages import OUTAGES, first_line
from howhard.jobs.presence import PRESENCE
from howhard.jobs.pruning import prune_jobs
from howhard.jobs.queueing import revive_silent_jobs
from howhard.jobs.uploads import discard_old_uploads

logger = logging.getLogger(__name__)
EVERY_SECONDS, TIDYING_EVERY_SECONDS = 5, 3600


def revive_jobs() -> None:
    """Not just after an outage of the database, which silenced the living workers too."""
    if PRESENCE.is_steady:
        revive_silent_jobs()


CHORES = (
    revive_jobs,
    shorten_overlong_leases,
    settle_absent,
    settle_closed,
    clear_up_killed_imports,
    resume_study_jobs,
    resume_deletions,
    settle_open_studies,
    extend_adaptive_studies,
    score_quiet_studies,
    follow_click_streams,
    drop_delivered_messages,
)
TIDYING = (
    discard_abandoned_uploads,
    discard_old_uploads,
    discard_unnamed_files,
    prune_jobs,
    SessionStore.clear_expired,
)


def start_housekeeping() -> None:
    """Tidying has a thread of its own, since it may wait for a bucket."""
    for chores, seconds in ((CHORES, EVERY_SECONDS), (TIDYING, TIDYING_EVERY_SECONDS)):
        threading.Thread(target=_keep_house, args=[chores, seconds], daemon=True).start()


def _keep_house(chores: Iterable[Callable[[], object]], seconds: float) -> None:
    time.sleep(EVERY_SECONDS)
    while True:
        for chore in chores:
            try:
                close_old_connections()
                chore()
            except OUTAGES as error:
                logger.warning("The chore %s waits for the database: %s", chore.__name__, first_line(error))
            except StorageUnavailable as error:
                logger.warning("The chore %s waits for the bucket: %s", chore.__name__, error)
            except Exception:
                logger.exception("The chore %s failed, and will run again", chore.__name__)
        time.sleep(seconds)
