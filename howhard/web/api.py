"""What the API's views share."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import exception_handler

from howhard.errors import HowhardError
from howhard.web.filters import sentence


def validated(serializer_class: type[Serializer], request: Request) -> dict[str, Any]:
    serializer = serializer_class(data=request.data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """A user's mistake is a 400 that names the cause."""
    if isinstance(error, RecursionError):
        error = HowhardError("the request is nested too deeply")
    elif isinstance(error, RequestDataTooBig):
        error = HowhardError(f"the request is over the limit of {settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20:g} MB")
    return exception_handler(ParseError(sentence(str(error))) if isinstance(error, HowhardError) else error, context)
