"""What Django refuses before or apart from a view: a page for people, and JSON under the API."""

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

API = "/api/v1/"


def wants_page(request: HttpRequest) -> bool:
    return "text/html" in request.headers.get("Accept", "") and not request.path.startswith(API)


def cause_of(error: Exception) -> str:
    """Django's own words name settings that a user cannot change."""
    match error:
        case DisallowedHost():
            return "This server does not answer to that name. If you run it, set HOWHARD_URL to this address."
        case RequestDataTooBig():
            return f"The request is over the limit of {settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20:g} MB."
        case TooManyFilesSent():
            return f"The request has too many files: over {settings.DATA_UPLOAD_MAX_NUMBER_FILES}."
        case TooManyFieldsSent():
            return f"The request has too many fields: over {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,}."
    return f"The request cannot be read: {error}"


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    content = {"detail": cause_of(exception)}
    if request.path.startswith(API):
        return JsonResponse(content, status=400)
    return HttpResponse(render_to_string("400.html", content), status=400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith(API):
        return defaults.page_not_found(request, exception)
    hint = "Its routes end with no slash." if request.path.endswith("/") else f"{API} lists the routes."
    return JsonResponse({"detail": f"The API has nothing at {request.path}. {hint}"}, status=404)


def server_error(request: HttpRequest) -> HttpResponse:
    if not request.path.startswith(API):
        return defaults.server_error(request)
    return JsonResponse({"detail": "Something went wrong. The fault is ours, and is in the server's log."}, status=500)
