from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.concepts import editing
from analysis.concepts.recording import stream_of
from analysis.concepts.serializers import ConceptSerializer
from annotation.studies.lookup import study_or_404
from howhard.errors import HowhardError
from howhard.web.api import validated


@extend_schema(methods=["GET"], responses=ConceptSerializer(many=True), tags=["clicks"])
@extend_schema(methods=["POST"], request=ConceptSerializer, responses={201: ConceptSerializer}, tags=["clicks"])
@api_view(["GET", "POST"])
@parser_classes([JSONParser])
def concepts(request: Request, slug: str) -> Response:
    """List the study's concepts, or add one. It learns from all the clicks so far."""
    stream = stream_of(study_or_404(request, slug))
    if request.method == "GET":
        return Response(ConceptSerializer(stream.concepts.all(), many=True).data)
    added = editing.add_concept(stream, **validated(ConceptSerializer, request))
    return Response(ConceptSerializer(added).data, status=201)


@extend_schema(methods=["GET", "PATCH"], request=ConceptSerializer, responses=ConceptSerializer, tags=["clicks"])
@extend_schema(methods=["DELETE"], responses={204: None}, tags=["clicks"])
@api_view(["GET", "PATCH", "DELETE"])
@parser_classes([JSONParser])
def concept(request: Request, slug: str, pk: int) -> Response:
    """One concept. After a change it learns again from the start. Deleting it keeps its clicks."""
    stream = stream_of(study_or_404(request, slug))
    found = get_object_or_404(stream.concepts, pk=pk)
    if request.method == "DELETE":
        found.delete()
        return Response(status=204)
    if request.method == "PATCH":
        sent = ConceptSerializer(partial=True).run_validation(request.data)
        if unknown := sorted(request.data.keys() - ConceptSerializer().fields.keys()):
            raise HowhardError(f"a concept has no {unknown[0]!r}; nothing was changed")
        if changes := {name: value for name, value in sent.items() if value != getattr(found, name)}:
            other = "name" in changes and editing.concept_named(stream, changes["name"])
            if other and other != found:
                raise HowhardError(f"the concept {other.name!r} already stands for {changes['name']!r}")
            editing.change_concept(found, **changes)
            found.refresh_from_db()
    return Response(ConceptSerializer(found).data)
