from typing import Any

from django.contrib import admin
from django.http import HttpRequest


class SuperuserAdmin(admin.ModelAdmin):
    """The admin site shows every study's data, so model permissions alone do not open it."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return getattr(request.user, "is_superuser", False)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReadOnlyAdmin(SuperuserAdmin):
    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
