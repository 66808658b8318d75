from typing import Any

import rest_framework.authtoken.admin  # noqa: F401 - so that its pages are registered by now, to be taken out
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest
from rest_framework.authtoken.models import Token, TokenProxy

from howhard.accounts.models import User

admin.site.site_header = admin.site.site_title = "howhard admin"
admin.site.unregister(TokenProxy)  # its pages print every token


@admin.register(User)
class ResearcherAdmin(UserAdmin):
    actions = ("revoke_tokens",)

    @admin.action(description="Revoke the selected users' API tokens", permissions=["change"])
    def revoke_tokens(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        revoked, _ = Token.objects.filter(user__in=queryset).delete()
        self.message_user(request, f"API tokens revoked: {revoked}.")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """The page that asks "Are you sure?" lists what goes with a user, and a token's name is the token."""
        keys = list(Token.objects.filter(user__in=objs).values_list("key", flat=True))
        listed, *others = super().get_deleted_objects(objs, request)

        def hidden(item: Any) -> Any:
            if isinstance(item, list):
                return [hidden(part) for part in item]
            return "API token" if any(key in item for key in keys) else item

        return hidden(listed), *others
