from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.scores.exports import export_rows
from annotation.studies.lookup import study_or_404


class Pages(PageNumberPagination):
    page_size = 1000
    page_size_query_param = "page_size"
    max_page_size = 10_000


PAGE = inline_serializer(
    "Page",
    {
        "count": serializers.IntegerField(),
        "next": serializers.URLField(allow_null=True),
        "previous": serializers.URLField(allow_null=True),
        "results": serializers.ListField(child=serializers.DictField()),
    },
)
PAGING = [
    OpenApiParameter("page", int),
    OpenApiParameter("page_size", int, description=f"{Pages.page_size} by default, {Pages.max_page_size} at most."),
    OpenApiParameter("identify", int, description="For responses: 1 adds the platforms' ids."),
]


@extend_schema(responses=PAGE, parameters=PAGING, tags=["researchers"])
@api_view(["GET"])
def rows(request: Request, slug: str, kind: str) -> Response:
    """The rows of `howhard export`, a page at a time."""
    query = request.query_params
    is_first = query.get("page", "1") == "1"  # later pages must be of the same scores
    header, found = export_rows(study_or_404(request, slug), kind, query.get("identify") == "1", score_again=is_first)
    pages = Pages()
    page = pages.paginate_queryset(found, request) or []
    return pages.get_paginated_response([dict(zip(header, row, strict=True)) for row in page])
