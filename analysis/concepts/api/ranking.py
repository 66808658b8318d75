from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.concepts import searching, serializers
from analysis.concepts.photo_names import PhotoNames
from analysis.concepts.recording import stream_of
from annotation.studies.lookup import study_or_404
from howhard.web.api import validated


@extend_schema(parameters=[serializers.Search], responses=serializers.Ranking, tags=["clicks"])
@api_view(["GET"])
def search(request: Request, slug: str) -> Response:
    """The study's photos, best first, as the search page shows them."""
    stream = stream_of(study_or_404(request, slug))
    (asked := serializers.Search(data=request.query_params)).is_valid(raise_exception=True)
    return Response(searching.search(stream, *(asked.validated_data[name] for name in ("q", "limit", "offset"))))


@extend_schema(request=serializers.Rerank, responses=serializers.Reranking, tags=["clicks"])
@api_view(["POST"])
@parser_classes([JSONParser])
def rerank(request: Request, slug: str) -> Response:
    """Your own search's candidates, best first. Each comes back, and those that cannot be ranked come last."""
    stream, asked = stream_of(study_or_404(request, slug)), validated(serializers.Rerank, request)
    photos = PhotoNames(stream.study, asked["candidates"])
    ids = {given: photos.find(given) for given in asked["candidates"]}
    ranking = searching.search(stream, asked["query"], len(ids), candidates=list(filter(None, ids.values())))
    names = dict(stream.study.images.filter(pk__in=ids.values()).values_list("pk", "name"))
    places = {found["image"]: (place, found) for place, found in enumerate(ranking["results"])}
    unknown = (len(places), {"image": None, "score": None, "clicks": 0, "mark": None, "thumbnail": None})
    placed = {given: places.get(names.get(pk or 0), unknown) for given, pk in ids.items()}
    results = [{"candidate": given, **placed[given][1]} for given in sorted(placed, key=lambda given: placed[given][0])]
    return Response(ranking | {"results": results})
