from collections import Counter
from typing import Any

from django.core.exceptions import TooManyFilesSent
from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.concepts import editing, tasks
from analysis.concepts.index import is_current
from analysis.concepts.models import ClickStream
from analysis.concepts.photo_names import PhotoNames
from analysis.concepts.recording import stream_of
from analysis.concepts.withdrawing import hide_photos
from analysis.jobs_api import JobSerializer, PhotoUpload, result_or_job
from annotation.datasets.layout import as_id
from annotation.datasets.records import MAX_ID_LENGTH, is_unprintable
from annotation.studies.lookup import study_or_404
from howhard.errors import HowhardError
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.jobs.uploads import store_upload
from howhard.web.api import validated
from howhard.web.paging import Pages
from predictor.backbone_spec import SUGGESTED_BACKBONES, TEXT_MODEL, TEXT_MODEL_DOWNLOAD
from predictor.requirements import check_backbone


class Photo(serializers.Serializer):
    image = serializers.CharField(help_text="Its id in the study.")
    in_search = serializers.BooleanField(help_text="False once it is removed.")
    thumbnail = serializers.CharField(help_text="Takes the token.")


class PhotoPageQuery(serializers.Serializer):
    cursor = serializers.CharField(default="", help_text="As in the links `next` and `previous`.")
    page_size = serializers.IntegerField(required=False, min_value=1, help_text=f"{Pages.page_size} by default.")


class NewPhotos(PhotoUpload):
    name = serializers.ListField(
        child=serializers.CharField(max_length=MAX_ID_LENGTH),
        default=list,
        help_text="One for each `image`, which may have folders. Without it, the file's name.",
    )


class AddedPhoto(serializers.Serializer):
    file = serializers.CharField(help_text="Its name as it was sent.")
    image = serializers.CharField(allow_null=True, help_text="Its id in the study.")
    problem = serializers.CharField(allow_null=True, help_text="Why it was not added.")


class AddedPhotos(serializers.Serializer):
    photos = AddedPhoto(many=True)
    clicks_admitted = serializers.IntegerField(help_text="Those that had waited for their photos.")


class Describing(serializers.Serializer):
    backbone = serializers.ChoiceField(list(SUGGESTED_BACKBONES), required=False, help_text="Without it, the same.")
    text_search = serializers.BooleanField(
        required=False, help_text=f"True downloads a model of {TEXT_MODEL_DOWNLOAD}, once, to rank by a query's words."
    )


class SearchIndex(serializers.Serializer):
    backbone = serializers.CharField()
    text_search = serializers.BooleanField(help_text="It was asked for.")
    described = serializers.BooleanField(help_text="True once every photo can be ranked.")
    waiting_clicks = serializers.IntegerField(help_text="On photos that the study does not have.")
    job = JobSerializer(allow_null=True, help_text="The latest that described photos.")


_LINK = serializers.URLField(allow_null=True)
_PAGE = inline_serializer("PhotoPage", {"next": _LINK, "previous": _LINK, "results": Photo(many=True)})


@extend_schema(methods=["GET"], parameters=[PhotoPageQuery], responses=_PAGE, tags=["clicks"])
@extend_schema(methods=["POST"], request=NewPhotos, responses={200: AddedPhotos, 202: JobSerializer}, tags=["clicks"])
@api_view(["GET", "POST"])
@parser_classes([MultiPartParser])
def photos(request: Request, slug: str) -> Response:
    """List the study's photos, or add up to 50. After `wait` seconds, the answer is a 202 with the job to poll."""
    stream = stream_of(study_or_404(request, slug))
    if request.method == "GET":
        PhotoPageQuery().run_validation(request.query_params)
        pages = Pages("name")
        return pages.get_paginated_response([_shown(slug, row) for row in pages.rows(_rows(stream), request)])
    try:
        sent = validated(NewPhotos, request)
    except TooManyFilesSent as error:
        raise HowhardError(PhotoUpload.TOO_MANY) from error
    uploads = [[name, store_upload(file)] for name, file in zip(_names(sent), sent["image"], strict=True)]
    job = enqueue(tasks.add_photos, stream.study.job_subject, request.user.pk, stream_id=stream.pk, uploads=uploads)
    return result_or_job(request, job, sent["wait"])


@extend_schema(methods=["GET"], operation_id="photo_retrieve", responses=Photo, tags=["clicks"])
@extend_schema(methods=["DELETE"], responses={204: None}, tags=["clicks"])
@api_view(["GET", "DELETE"])
def photo(request: Request, slug: str, image: str) -> Response:
    """DELETE takes a photo out of search, until it is added again. The study keeps its file, clicks and answers."""
    stream = stream_of(study_or_404(request, slug))
    if is_unprintable(image) or not (pk := PhotoNames(stream.study, [image]).find(image)):
        raise Http404(f"The study has no photo {image!r}, or several.")
    if request.method == "GET":
        return Response(_shown(slug, _rows(stream).get(pk=pk)))
    hide_photos(stream, [pk])
    return Response(status=204)


@extend_schema(methods=["GET"], responses=SearchIndex, tags=["clicks"])
@extend_schema(methods=["POST"], request=Describing, responses={200: SearchIndex, 202: SearchIndex}, tags=["clicks"])
@api_view(["GET", "POST"])
@parser_classes([JSONParser])
def describe(request: Request, slug: str) -> Response:
    """POST has a network describe the photos, which ranking by clicks needs. Later ones are described unasked."""
    stream = stream_of(study_or_404(request, slug))
    if request.method == "POST":
        asked = validated(Describing, request)
        check_backbone(backbone := asked.get("backbone", stream.next_backbone or stream.backbone))
        if not stream.study.images.with_file().exists():
            raise HowhardError("the study has no photos; add some first")
        editing.prepare_search(stream, backbone)
        if asked.get("text_search", bool(stream.text_model)) != bool(stream.text_model):
            editing.set_text_search(stream, TEXT_MODEL if asked["text_search"] else "")
    state = {
        "backbone": stream.backbone,
        "text_search": bool(stream.text_model),
        "described": is_current(stream),
        "waiting_clicks": stream.waiting.count(),
        "job": jobs_of(tasks.describe, stream.study.job_subject).first(),
    }
    return Response(SearchIndex(state).data, status=200 if state["described"] or request.method == "GET" else 202)


def _names(sent: dict[str, Any]) -> list[str]:
    names = [name.replace("\\", "/") for name in sent["name"] or (file.name for file in sent["image"])]
    if len(names) != len(sent["image"]):
        raise HowhardError("send one `name` for each `image`, or none")
    if bad := [name for name in names if is_unprintable(name) or {"", ".", ".."} & set(name.split("/"))]:
        raise HowhardError(f"{bad[0]!r} cannot name a photo; give an id such as 2026/a17, and no URL")
    if twice := [name for name, count in Counter(map(as_id, names)).items() if count > 1]:
        raise HowhardError(f"two photos would have the id {twice[0]!r}; give each a `name`")
    return names


def _rows(stream: ClickStream) -> QuerySet:
    return stream.study.images.with_file().values("pk", "name", "hidden_from_search")


def _shown(slug: str, row: dict[str, Any]) -> dict[str, Any]:
    thumbnail = reverse("thumbnail", args=[slug, row["pk"]])
    return {"image": row["name"], "in_search": not row["hidden_from_search"], "thumbnail": thumbnail}
