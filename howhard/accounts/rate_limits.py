"""How often a client may POST to a route. `LIMITS` is the whole policy, and other routes cost no query."""

import math
import time
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme
from rest_framework.authtoken.models import Token

from howhard.accounts.addresses import client_address
from howhard.accounts.token_buckets import Charge, delete_full_buckets
from howhard.web.errors import wants_page

MINUTE, HOUR = 60, 3600


def username(request: HttpRequest) -> str:
    """The name as the login form reads it, so that another spelling brings no new tries."""
    return unicodedata.normalize("NFKC", request.POST.get("username", "").strip()[:150])


def username_at_address(request: HttpRequest) -> str:
    return f"{client_address(request)} {username(request)}"


def account(request: HttpRequest) -> str:
    """The user, by session or token. Anyone else counts by address, so that made-up tokens share one bucket."""
    user_id, words = request.user.pk, request.headers.get("Authorization", "").split()
    if user_id is None and len(words) == 2 and words[0].lower() == "token" and words[1].isprintable():
        user_id = Token.objects.filter(key=words[1]).values_list("user", flat=True).first()
    return client_address(request) if user_id is None else f"user {user_id}"


class Limit(NamedTuple):
    """A rate limit. Routes with the same limit share its token bucket."""

    of: str
    requests: int
    seconds: int
    by: Callable[[HttpRequest], str]
    failures_only: bool = False

    def charge(self, request: HttpRequest) -> Charge:
        key = salted_hmac(f"{self.of} by {self.by.__name__}", self.by(request), algorithm="sha256").hexdigest()
        return Charge(key, math.ceil(self.requests * settings.RATE_LIMIT_FACTOR), self.seconds)


# The narrowest comes first, and it fills up more slowly than the others: one person who keeps guessing can lock out
# neither the rest of their classroom nor the account's owner somewhere else.
LOGINS = (
    Limit("wrong passwords", 10, 10 * MINUTE, username_at_address, failures_only=True),
    Limit("wrong passwords", 200, HOUR, username, failures_only=True),
    Limit("wrong passwords", 1000, HOUR, client_address, failures_only=True),
)
PASSWORD_CHANGES = (Limit("password changes", 10, 10 * MINUTE, account, failures_only=True),)
ENROLMENTS = (Limit("enrolments", 4000, HOUR, client_address),)  # a person's page sends two
UPLOADS = (Limit("uploads", 120, HOUR, account),)
PHOTOS = (Limit("requests with photos", 1200, MINUTE, account),)
CLICKS = (Limit("requests with clicks", 6000, MINUTE, account),)
LIMITS: dict[str, tuple[Limit, ...]] = {
    "login": LOGINS,
    "admin:login": LOGINS,
    "change-password": PASSWORD_CHANGES,
    "api-enrol": ENROLMENTS,
    "images": UPLOADS,
    "imports": UPLOADS,
    "upload-precisions": UPLOADS,
    "api-predict": PHOTOS,
    "api-photos": PHOTOS,
    "api-photo": PHOTOS,
    "api-describe": PHOTOS,
    "batch-add": PHOTOS,
    "api-clicks": CLICKS,
    "search-click": CLICKS,
}
_NO_WRONG_PASSWORD = (302, 403)  # it was right, or the CSRF check kept it from being tried


class RateLimits:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.swept_at = time.monotonic()

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if response.status_code in _NO_WRONG_PASSWORD:
            for charge in request.META.get("howhard.refundable", ()):
                charge.refund()
        return response

    def process_view(self, request: HttpRequest, *view_and_arguments: Any) -> HttpResponse | None:
        """A try is charged before it is known to fail, or many sent at once would all get through."""
        limits = LIMITS.get(request.resolver_match.view_name) if request.resolver_match else None
        if not limits or request.method in ("GET", "HEAD", "OPTIONS") or not settings.RATE_LIMIT_FACTOR:
            return None
        self.sweep()
        spent: dict[Limit, Charge] = {}
        for limit in limits:
            if wait := (charge := limit.charge(request)).spend():
                for earlier in spent.values():
                    earlier.refund()
                return _refusal(request, limit, math.ceil(wait))
            spent[limit] = charge
        request.META["howhard.refundable"] = [charge for limit, charge in spent.items() if limit.failures_only]
        return None

    def sweep(self) -> None:
        if time.monotonic() - self.swept_at > 10 * MINUTE:
            self.swept_at = time.monotonic()
            delete_full_buckets()


def _refusal(request: HttpRequest, limit: Limit, seconds: int) -> HttpResponse:
    detail = f"Too many {limit.of}. Try again in {seconds} second{'s' * (seconds > 1)}."
    if wants_page(request):
        came_from = request.headers.get("Referer", "")
        back = came_from if url_has_allowed_host_and_scheme(came_from, request.get_host()) else "/"
        response = render(request, "429.html", {"detail": detail, "back": back}, status=429)
    else:
        response = JsonResponse({"detail": detail}, status=429)
    response["Retry-After"] = seconds
    return response
