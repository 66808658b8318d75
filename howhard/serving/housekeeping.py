"""Chores on a clock. Each is safe to run in several processes at once."""

import logging
import threading
import time

from django.db import close_old_connections

from analysis.adaptive_collection import extend_adaptive_studies
from analysis.tasks import score_finished_studies
from annotation.collecting.absence import settle_absent
from howhard.jobs.queueing import revive_silent_jobs

logger = logging.getLogger(__name__)
CHORES = (revive_silent_jobs, settle_absent, extend_adaptive_studies, score_finished_studies)
EVERY_SECONDS = 5


def start_housekeeping() -> None:
    threading.Thread(target=_keep_house, daemon=True).start()


def _keep_house() -> None:
    while True:
        time.sleep(EVERY_SECONDS)
        for chore in CHORES:
            try:
                close_old_connections()
                chore()
            except Exception:
                logger.exception("The chore %s failed; it runs again shortly", chore.__name__)
