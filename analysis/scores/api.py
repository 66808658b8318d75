from django.db.models import F
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.scores.exports import export_rows
from analysis.scores.frames import first_and_last_response
from annotation.studies.lookup import study_or_404
from howhard.web.paging import Pages

PAGE = inline_serializer(
    "Page",
    {
        "next": serializers.URLField(allow_null=True),
        "previous": serializers.URLField(allow_null=True),
        "results": serializers.ListField(child=serializers.DictField()),
    },
)
PAGING = [
    OpenApiParameter("cursor", description="As in the links `next` and `previous`."),
    OpenApiParameter("page_size", int, description=f"{Pages.page_size} by default, {Pages.max_page_size} at most."),
    OpenApiParameter("identify", int, description="For responses: 1 adds the platforms' ids."),
]


@extend_schema(responses=PAGE, parameters=PAGING, tags=["researchers"])
@api_view(["GET"])
def rows(request: Request, slug: str, kind: str) -> Response:
    """The rows of `howhard export`, a page at a time. Follow `next` until it is null."""
    study, query = study_or_404(request, slug), request.query_params
    is_first = not query.get("cursor")  # later pages must be of the same scores
    columns, found = export_rows(study, kind, query.get("identify") == "1", score_again=is_first, in_pages=True)
    if kind == "scores":
        pages, found = Pages("name"), found.annotate(name=F("image__name"))
    else:
        pages = Pages("pk", first_and_last_response(study))
    page = pages.rows(found.values(*{pages.key, *columns.values()}), request)
    return pages.get_paginated_response([{name: row[field] for name, field in columns.items()} for row in page])
