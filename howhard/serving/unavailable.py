"""An outage or a full disk is a 503, which the annotators' page waits out, and one line in the log."""

import logging
import sys
from collections.abc import Callable
from typing import Any

from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from howhard.errors import Busy
from howhard.jobs.outages import OUTAGES, first_line, is_disk_full
from howhard.storage import StorageUnavailable
from howhard.web.errors import wants_page

_CAUSE = "howhard.outage"


def during_outages(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """By a signal, because `process_exception` hears nothing of other middleware, such as the check for a login."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if _CAUSE not in request.META:
            return response
        content = {"detail": request.META[_CAUSE]}
        if wants_page(request):
            response = HttpResponse(render_to_string("503.html", content), status=503)
        else:
            response = JsonResponse(content, status=503)
        response["Retry-After"] = 1
        return response

    return respond


@receiver(got_request_exception)
def _note_outage(request: HttpRequest | None, **_: Any) -> None:
    if request and (cause := _outage(sys.exception())):
        request.META[_CAUSE] = cause


def _outage(error: BaseException | None) -> str | None:
    if isinstance(error, Busy):
        return f"{error} Try again in a moment."
    if is_disk_full(error):
        return "The server's disk is full. Try again once there is room."
    if isinstance(error, StorageUnavailable):
        return "The storage for photos and uploads is not available just now. Try again in a moment."
    return "The database is not available just now. Try again in a moment." if isinstance(error, OUTAGES) else None


def _in_one_line(record: logging.LogRecord) -> bool:
    """A crowd meets an outage a hundred times a second, and as many tracebacks would fill a disk themselves."""
    error = record.exc_info[1] if record.exc_info else None
    if error and _outage(error):
        record.msg, record.args, record.exc_info = "Unavailable: %s", (first_line(error),), None
        return True
    return _CAUSE not in getattr(getattr(record, "request", None), "META", ())


logging.getLogger("django.request").addFilter(_in_one_line)
