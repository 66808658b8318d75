from typing import Any

import rest_framework.authtoken.admin  # noqa: F401 - so that its pages are registered by now, to be taken out
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin  # noqa: F401 - likewise
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest
from rest_framework.authtoken.models import Token, TokenProxy

from howhard.accounts.models import User
from howhard.web.admin import SuperuserAdmin

admin.site.site_header = admin.site.site_title = "howhard admin"
admin.site.unregister(TokenProxy)  # its pages print every token
admin.site.unregister(Group)  # roles belong to a study, and no permission of Django's opens anything


@admin.register(User)
class ResearcherAdmin(SuperuserAdmin):
    """Passwords and rights are changed on the Researchers page alone, which lets nobody lock themselves out."""

    list_display = ("username", "is_superuser", "is_active", "last_login")
    readonly_fields = ("is_superuser", "is_active", "last_login")
    fields = ("username", "first_name", "last_name", "email", *readonly_fields)
    search_fields = ordering = ("username",)
    actions = ("revoke_tokens",)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request) and obj != request.user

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
