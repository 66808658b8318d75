"""Requests to Prolific. None is ever repeated here: only the caller knows whether that is safe."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import count
from typing import Any

import requests
from django.conf import settings

from annotation.models import ProlificToken
from howhard.errors import HowhardError

TIMEOUT_SECONDS = 20.0
PAGE_SIZE = 200


class Refused(HowhardError):
    """Prolific understood and said no, so nothing happened."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NoAnswer(HowhardError):
    """The request may or may not have taken effect."""


class Prolific:
    def __init__(self, token: str, timeout: float | None = None) -> None:
        self._token, self._timeout = token, timeout or TIMEOUT_SECONDS

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        try:
            options: dict[str, Any] = {"auth": self._sign, "timeout": self._timeout, "allow_redirects": False}
            reply = requests.request(method, settings.PROLIFIC_URL + path, params=query, json=body, **options)
            if reply.status_code == 202 or reply.status_code == 204:
                return None
            if reply.status_code < 300:
                return reply.json()
        except requests.RequestException as error:
            raise NoAnswer(f"Prolific did not answer ({type(error).__name__})") from None
        if 400 <= reply.status_code < 500 and reply.status_code != 408:
            raise Refused(f"Prolific refused: {self._cause(reply)}", reply.status_code)
        raise NoAnswer(f"Prolific failed with the status {reply.status_code}")

    def each(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Every row of a list, once, until a page brings nothing new."""
        seen: set[str] = set()
        for page in count(1):
            try:
                rows = self.call("GET", path, page=page, page_size=PAGE_SIZE, **query)["results"]
            except Refused as refusal:
                if refusal.status == 404 and page > 1:
                    return
                raise
            if not (new := {row["id"]: row for row in rows if row["id"] not in seen}):
                return
            seen |= new.keys()
            yield from new.values()

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Token {self._token}"
        return request

    def _cause(self, reply: requests.Response) -> str:
        try:
            said = reply.json()
            said = said.get("error", said)
            cause = str(said.get("detail") or said.get("title") or said.get("message") or said)
        except (ValueError, AttributeError):
            cause = reply.reason
        return f"{cause.replace(self._token, '…')[:500]} ({reply.status_code})"


def client_of(user_id: int | None, timeout: float | None = None) -> Prolific:
    if (stored := ProlificToken.objects.filter(user=user_id).first()) is None:
        raise HowhardError("this needs a Prolific token, which the study's Prolific page takes")
    return Prolific(stored.token, timeout)


def from_cents(cents: float) -> Decimal:
    return Decimal(round(cents)).scaleb(-2)
