from typing import Any

from django.contrib.auth.models import AnonymousUser
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.request import Request

from annotation.models import Enrolment


class AnnotatorToken(BaseAuthentication):
    """A header and no cookie, so that a study works where cookies are blocked. `request.auth` is the enrolment's id."""

    def authenticate(self, request: Request) -> tuple[AnonymousUser, int]:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme != "Annotator" or not token.isprintable():
            raise NotAuthenticated
        enrolment_id = Enrolment.objects.filter(token=token).values_list("pk", flat=True).first()
        if enrolment_id is None:
            raise AuthenticationFailed("This personal link is not known.")
        return AnonymousUser(), enrolment_id

    def authenticate_header(self, request: Request) -> str:
        return "Annotator"


class AnnotatorTokenScheme(OpenApiAuthenticationExtension):
    target_class = AnnotatorToken
    name = "annotatorToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "apiKey", "in": "header", "name": "Authorization", "description": "`Annotator TOKEN`"}
