import uuid
from typing import Any

from django.db import transaction
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.concepts import marking, serializers
from analysis.concepts.models import ClickStream, Kind
from analysis.concepts.photo_names import PhotoNames
from analysis.concepts.recording import MAX_BATCH, NewClick, append_clicks, stream_of
from analysis.concepts.tasks import nudge
from analysis.concepts.waiting import keep_waiting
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
    """Store one click or impression, or a list of up to 1,000 on one study. Those on unknown photos wait for them."""
    options: dict[str, Any] = (
        {"many": True, "min_length": 1, "max_length": MAX_BATCH} if isinstance(request.data, list) else {}
    )
    (serializer := serializers.SentClick(data=request.data, **options)).is_valid(raise_exception=True)
    sent = serializer.validated_data if options else [serializer.validated_data]
    if len({click["study"] for click in sent}) > 1:
        raise HowhardError("the clicks of one batch must be on one study")
    stream = stream_of(study_or_404(request, sent[0]["study"]))
    return Response(_store(stream, sent))


@extend_schema(exclude=True)
@api_view(["POST"])
@parser_classes([JSONParser])
def search_click(request: Request, slug: str) -> Response:
    """A mark on the Search page. Sending it again changes nothing."""
    stream, sent = stream_of(study_or_404(request, slug)), validated(serializers.PageMark, request)
    if not (image_id := PhotoNames(stream.study, [sent["image"]]).find(sent["image"])):
        raise HowhardError(f"the study has no photo {sent['image']!r}")
    stored = int(marking.mark(stream, sent["query"], image_id, sent["mark"]))
    return Response({"stored": stored, "duplicates": 1 - stored, "position": stream.length})


def _store(stream: ClickStream, sent: list[dict[str, Any]]) -> dict[str, Any]:
    photos = PhotoNames(stream.study, {click["image"] for click in sent})
    rows = [(click["image"], _row(click, photos.find(click["image"]) or 0)) for click in sent]
    keyed = {row.key: row for _, row in rows if row.image_id}
    waiting = [(image, row) for image, row in rows if not row.image_id]
    with transaction.atomic():
        known = append_clicks(stream, keyed)
        keep_waiting(stream, waiting)
    kinds = [row.kind for key, row in keyed.items() if key not in known]
    if kinds and stream.concepts.exists():
        nudge(stream)
    duplicates = len(rows) - len(waiting) - len(kinds)
    receipt: dict[str, Any] = {"stored": kinds.count(Kind.CLICK), "duplicates": duplicates, "position": stream.length}
    if not all(click["clicked"] for click in sent):
        receipt["impressions"] = kinds.count(Kind.IMPRESSION)
    if waiting:
        receipt |= {"waiting": len(waiting), "unknown_images": list(dict(waiting))}
    return receipt


def _row(click: dict[str, Any], image_id: int) -> NewClick:
    name, kind = click.get("id") or str(uuid.uuid4()), Kind.CLICK if click["clicked"] else Kind.IMPRESSION
    return NewClick(name, image_id, click["query"], click.get("time"), click["count"], click["emulated"], kind)
