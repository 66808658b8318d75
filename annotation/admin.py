from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from annotation.models import Enrolment, Image, Response
from howhard.web.admin import ReadOnlyAdmin

# Read-only: a row changed here would bypass the quotas and the gate. The study's own pages make those changes.


class _OfWholeStudies(ReadOnlyAdmin):
    to_study = "study"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(**{f"{self.to_study}__unfinished_import": None})


@admin.register(Image)
class ImageAdmin(_OfWholeStudies):
    list_display = ("name", "study", "width", "height")
    list_filter = ("study",)
    search_fields = ("name",)


@admin.register(Enrolment)
class EnrolmentAdmin(_OfWholeStudies):
    list_display = ("annotator", "study", "standing", "answers", "right_answers", "ending")
    list_filter = ("study", "standing")
    exclude = ("platform_ids", "sitting")  # Prolific's session id gets a person's token


@admin.register(Response)
class ResponseAdmin(_OfWholeStudies):
    to_study = "enrolment__study"
    list_display = ("enrolment", "image", "kind", "answer", "rt_ms", "surplus")
    list_filter = ("enrolment__study", "kind")
    list_select_related = ("enrolment__annotator", "enrolment__study", "image")
    exclude = ("trial",)  # which is named by its token
