"""The API's one paginator."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from rest_framework.exceptions import NotFound
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from howhard.errors import HowhardError


class Pages(CursorPagination):
    """A page goes on from the last row's key, so it costs the same anywhere in a list of any length."""

    page_size = 1000
    page_size_query_param = "page_size"
    max_page_size = 10_000

    def __init__(
        self, key: str, ends: tuple[int, int] | None = None, in_links: Mapping[str, int] | None = None
    ) -> None:
        """`ends` are the list's first and last key, where the database needs to be told. `in_links` are parameters."""
        self.ordering = self.key = key
        self.ends, self.in_links = ends, in_links or {}

    def encode_cursor(self, cursor: Cursor) -> str:
        link = super().encode_cursor(cursor)
        for name, value in self.in_links.items():
            link = replace_query_param(link, name, value)
        return link

    def rows(self, found: QuerySet, request: Request) -> list[Any]:
        try:
            if self.ends:  # none on the cursor's side, since SQLite seeks to only one of two bounds
                cursor = self.decode_cursor(request)
                if not cursor or cursor.reverse:
                    found = found.filter(**{f"{self.key}__gte": self.ends[0]})
                if not (cursor and cursor.reverse):
                    found = found.filter(**{f"{self.key}__lte": self.ends[1]})
            return self.paginate_queryset(found, request) or []
        except (NotFound, ValueError) as error:
            raise HowhardError("the cursor is not one that a page gave; follow `next` as it is") from error
