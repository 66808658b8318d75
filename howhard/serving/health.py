"""What a load balancer or a monitor asks."""

import shutil
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from howhard.jobs.broker import broker_answers
from howhard.jobs.presence import workers_by_queue
from howhard.storage import stored_names

LOW_DISK_BYTES = 100 << 20
STORAGE_SECONDS = 3
_PROBING = ThreadPoolExecutor(1)


@login_not_required
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Answers need only the database, so only its loss is a 503, which takes this server out of service."""
    try:
        workers = workers_by_queue()
    except Error:
        workers = None
    parts = {
        "database": "down" if workers is None else "ok",
        "broker": "ok" if broker_answers() else "down",
        "storage": "ok" if _storage_answers() else "down",
        "disk": "ok" if shutil.disk_usage(settings.DATA_DIR).free > LOW_DISK_BYTES else "low",
    }
    if workers is None:
        return JsonResponse({"status": "down", **parts, "workers": None}, status=503)
    is_whole = set(parts.values()) == {"ok"} and all(workers.values())
    return JsonResponse({"status": "ok" if is_whole else "degraded", **parts, "workers": workers})


def _storage_answers() -> bool:
    """In a thread apart, because a bucket that hangs is given up only after a minute."""
    probe = _PROBING.submit(list, stored_names("no-such-folder"))
    try:
        probe.result(STORAGE_SECONDS)
    except OSError:  # as TimeoutError is
        probe.cancel()
        return False
    return True
