import uuid
from contextlib import suppress
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.concepts import editing, searching, serializers
from analysis.concepts.models import ClickStream
from analysis.concepts.recording import MAX_BATCH, NewClick, record_clicks, stream_of
from analysis.concepts.tasks import nudge
from annotation.models import Study
from annotation.studies.lookup import study_or_404
from howhard.errors import HowhardError
from howhard.web.api import validated

_ONE_OR_MANY = PolymorphicProxySerializer(
    "Clicks", [serializers.SentClick, serializers.SentClick(many=True)], resource_type_field_name=None, many=False
)


@extend_schema(request=_ONE_OR_MANY, responses=serializers.Receipt, tags=["clicks"])
@api_view(["POST"])
@parser_classes([JSONParser])
def clicks(request: Request) -> Response:
    """Store one click, or a list of up to 1,000 on one study: all of them, or none."""
    options: dict[str, Any] = (
        {"many": True, "min_length": 1, "max_length": MAX_BATCH} if isinstance(request.data, list) else {}
    )
    (serializer := serializers.SentClick(data=request.data, **options)).is_valid(raise_exception=True)
    sent = serializer.validated_data if options else [serializer.validated_data]
    if len({click["study"] for click in sent}) > 1:
        raise HowhardError("the clicks of one batch must be on one study")
    stream = stream_of(get_object_or_404(Study.objects.visible_to(request.user), slug=sent[0]["study"]))
    return _store(stream, _checked(stream, sent))


@extend_schema(exclude=True)
@api_view(["POST"])
@parser_classes([JSONParser])
def search_click(request: Request, slug: str) -> Response:
    """A click on the search page also makes its query a concept."""
    stream = stream_of(study_or_404(request, slug))
    checked = _checked(stream, [validated(serializers.PageClick, request)])
    with suppress(HowhardError):  # it is one already, or there is no room for another
        editing.add_concept(stream, checked[0].query)
    return _store(stream, checked)


@extend_schema(parameters=[serializers.Search], responses=serializers.Ranking, tags=["clicks"])
@api_view(["GET"])
def search(request: Request, slug: str) -> Response:
    """The study's photos, best first, as the search page shows them."""
    stream = stream_of(study_or_404(request, slug))
    (asked := serializers.Search(data=request.query_params)).is_valid(raise_exception=True)
    return Response(searching.search(stream, *(asked.validated_data[name] for name in ("q", "limit", "offset"))))


@extend_schema(methods=["GET"], responses=serializers.ConceptSerializer(many=True), tags=["clicks"])
@extend_schema(
    methods=["POST"],
    request=serializers.ConceptSerializer,
    responses={201: serializers.ConceptSerializer},
    tags=["clicks"],
)
@api_view(["GET", "POST"])
@parser_classes([JSONParser])
def concepts(request: Request, slug: str) -> Response:
    """List the study's concepts, or add one. It learns from all the clicks so far."""
    stream = stream_of(study_or_404(request, slug))
    if request.method == "GET":
        return Response(serializers.ConceptSerializer(stream.concepts.all(), many=True).data)
    concept = editing.add_concept(stream, **validated(serializers.ConceptSerializer, request))
    return Response(serializers.ConceptSerializer(concept).data, status=201)


def _checked(stream: ClickStream, sent: list[dict[str, Any]]) -> list[NewClick]:
    photos = stream.study.images.with_file().filter(name__in={click["image"] for click in sent})
    ids = dict(photos.values_list("name", "pk"))
    for number, click in enumerate(sent, 1):
        if click["image"] not in ids:
            raise HowhardError(f"click {number}: the study has no photo {click['image']!r}; nothing was stored")
    return [
        NewClick(
            click.get("id") or str(uuid.uuid4()),
            ids[click["image"]],
            click["query"],
            click.get("time"),
            click.get("count", 1),
            click.get("emulated", False),
        )
        for click in sent
    ]


def _store(stream: ClickStream, checked: list[NewClick]) -> Response:
    if (stored := record_clicks(stream, checked)) and stream.concepts.exists():
        nudge(stream)
    return Response({"stored": stored, "duplicates": len(checked) - stored, "position": stream.length})
