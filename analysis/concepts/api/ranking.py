from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.concepts import searching, serializers
from analysis.concepts.recording import stream_of
from annotation.studies.lookup import study_or_404


@extend_schema(parameters=[serializers.Search], responses=serializers.Ranking, tags=["clicks"])
@api_view(["GET"])
def search(request: Request, slug: str) -> Response:
    """The study's photos, best first, as the search page shows them."""
    stream = stream_of(study_or_404(request, slug))
    (asked := serializers.Search(data=request.query_params)).is_valid(raise_exception=True)
    return Response(searching.search(stream, *(asked.validated_data[name] for name in ("q", "limit", "offset"))))
