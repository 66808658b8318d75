from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.reports.json_report import build_report
from analysis.reports.views import downloads
from annotation.studies.lookup import study_or_404


@extend_schema(responses=OpenApiTypes.OBJECT, tags=["researchers"])
@api_view(["GET"])
def report(request: Request, slug: str) -> Response:
    """Every figure of the study's dashboards, as `howhard report --json` gives them."""
    return Response(build_report(study_or_404(request, slug), request.user))


@extend_schema(responses={(200, "text/html"): OpenApiTypes.STR}, tags=["researchers"])
@api_view(["GET"])
def report_page(request: Request, slug: str) -> HttpResponse:
    """The self-contained report, as `howhard report --html` gives it."""
    return downloads.report(request, slug)
