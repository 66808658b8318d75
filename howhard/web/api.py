"""What the API's views share."""

from typing import Any

from rest_framework.exceptions import ParseError
from rest_framework.renderers import JSONRenderer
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
    request = context["request"]
    request.accepted_renderer, request.accepted_media_type = JSONRenderer(), "application/json"  # also for the schema
    return exception_handler(ParseError(sentence(str(error))) if isinstance(error, HowhardError) else error, context)
