"""The query parameters of the researchers' API."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from howhard.errors import HowhardError


class KnownParameters(BasePermission):
    """Refuses one that the route's schema lacks. Passed over, `page` would give a script the first page for ever."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if request.query_params:
            known = _parameters_of(view, request.method or "")
            if unknown := sorted(request.query_params.keys() - {*known, "format"}):
                takes = f"this route takes {', '.join(known)}" if known else "this route takes none"
                raise HowhardError(f"there is no query parameter {unknown[0]!r}; {takes}")
        return True


def _parameters_of(view: Any, method: str) -> list[str]:
    if not (extended := getattr(type(view), "kwargs", None)):  # where `extend_schema` puts it
        return []
    schema = extended["schema"]()
    schema.view, schema.method = view, method
    given = schema.get_override_parameters()
    return [name for each in given for name in ([each.name] if isinstance(each, OpenApiParameter) else each().fields)]
