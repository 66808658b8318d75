from typing import cast

from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view, authentication_classes, permission_classes
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.authentication import AnnotatorToken
from annotation.api.replies import describe_reply, describe_trial
from annotation.api.serializers import EnrolReply, EnrolRequest, ExchangeReply, ExchangeRequest
from annotation.collecting import recruiting
from annotation.collecting.exchange import Message, exchange
from annotation.models import Annotator
from howhard.web.api import validated

_MESSAGES = ExchangeRequest()  # one for all requests: making its fields takes as long as storing an answer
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
    reply = exchange(cast(int, request.auth), Message(**_MESSAGES.run_validation(request.data)))
    leased = [
        describe_trial(trial.token, trial.asked_about, reverse("trial-image", args=[trial.token]))
        for trial in reply.trials
    ]
    study, completion = (
        reply.enrolment.study,
        recruiting.completion(reply.enrolment) if reply.enrolment.outcome else None,
    )
    return Response(describe_reply(study, reply.stage, leased, reply.feedback, reply.answered, completion))
