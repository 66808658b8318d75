from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.request import Request

from annotation.collecting.sql import rows


def token_of(request: HttpRequest) -> str | None:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return token if scheme == "Annotator" and token.isprintable() else None


class AnnotatorToken(BaseAuthentication):
    """A header and no cookie, so that a study works where cookies are blocked. `request.auth` is the enrolment's id."""

    def authenticate(self, request: Request) -> tuple[AnonymousUser, int]:
        if (token := token_of(request)) is None:
            raise NotAuthenticated
        if not (found := rows("SELECT id FROM annotation_enrolment WHERE token = %s", [token])):
            raise AuthenticationFailed("This personal link is not known.")
        return AnonymousUser(), found[0][0]

    def authenticate_header(self, request: Request) -> str:
        return "Annotator"


class AnnotatorTokenScheme(OpenApiAuthenticationExtension):
    target_class = AnnotatorToken
    name = "annotatorToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "apiKey", "in": "header", "name": "Authorization", "description": "`Annotator TOKEN`"}
