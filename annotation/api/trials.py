from functools import cache
from typing import Any, cast
from uuid import UUID

from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view, authentication_classes, permission_classes
from rest_framework.exceptions import APIException, AuthenticationFailed, NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.authentication import AnnotatorToken
from annotation.api.replies import describe_reply, describe_trial
from annotation.api.serializers import EnrolReply, EnrolRequest, ExchangeReply, ExchangeRequest
from annotation.collecting import recruiting
from annotation.collecting.exchange import Message, Reply, exchange
from annotation.models import Annotator, Enrolment
from howhard.web.api import validated

_MESSAGES = ExchangeRequest()  # one for all requests: making its fields takes longer than storing an answer
_NO_TRIAL = str(UUID(int=0))
_LINK_KEY = OpenApiParameter("link_key", description="The key in the study's link, unless it has none.")


@extend_schema(request=EnrolRequest, responses=EnrolReply, parameters=[_LINK_KEY], tags=["annotators"])
@api_view(["POST"])
@authentication_classes([])
@permission_classes([])
def enrol(request: Request, slug: str) -> Response:
    """Join a study, or get back the token of an earlier visit with the same `key` or Prolific session."""
    asked = validated(EnrolRequest, request)
    if (study := recruiting.study_of_link(slug, request.query_params.get("link_key", ""))) is None:
        raise NotFound("There is no study at this address. Please check the link.")
    by_key = recruiting.Arrival(Annotator.Source.LINK, "", asked["key"])
    arrival = recruiting.platform_arrival(study, asked["link"]) or by_key
    find = recruiting.enrol if asked["consent"] else recruiting.earlier_enrolment
    enrolment = find(study, arrival, asked["key"])
    return Response({"token": enrolment and enrolment.token})


@extend_schema(request=ExchangeRequest, responses=ExchangeReply, tags=["annotators"])
@api_view(["POST"])
@authentication_classes([AnnotatorToken])
@permission_classes([])
def trials(request: Request) -> Response:
    """Report on trials, and get the next ones. A 200 means that the reports are stored; sending them again is safe."""
    token = cast(str, request.auth)
    try:
        return Response(describe_exchange(exchange(token, _message(request, token))))
    except Enrolment.DoesNotExist:
        raise AuthenticationFailed("This personal link is not known.") from None


def describe_exchange(reply: Reply) -> dict[str, Any]:
    leased = [describe_trial(t.token, t.question.category, _image_address(t.token)) for t in reply.trials]
    completion = recruiting.completion(reply.enrolment) if reply.enrolment.outcome else None
    return describe_reply(reply.enrolment.study, reply.stage, leased, reply.feedback, reply.answered, completion)


def _message(request: Request, token: str) -> Message:
    try:
        return Message(**_MESSAGES.run_validation(request.data))
    except APIException:
        Enrolment.objects.get(token=token)  # a stranger is told that, and nothing about their message
        raise


def _image_address(trial: UUID) -> str:
    return _address_of_no_trial().replace(_NO_TRIAL, str(trial))


@cache
def _address_of_no_trial() -> str:
    return reverse("trial-image", args=[_NO_TRIAL])
