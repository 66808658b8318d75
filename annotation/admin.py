from django.contrib import admin

from annotation.models import Enrolment, Image, Response
from howhard.web.admin import ReadOnlyAdmin

# Read-only: a row changed here would bypass the quotas and the gate. The study's own pages make those changes.


@admin.register(Image)
class ImageAdmin(ReadOnlyAdmin):
    list_display = ("name", "study", "width", "height")
    list_filter = ("study",)
    search_fields = ("name",)


@admin.register(Enrolment)
class EnrolmentAdmin(ReadOnlyAdmin):
    list_display = ("annotator", "study", "standing", "answers", "right_answers", "ending")
    list_filter = ("study", "standing")
    exclude = ("platform_ids", "sitting")  # Prolific's session id gets a person's token


@admin.register(Response)
class ResponseAdmin(ReadOnlyAdmin):
    list_display = ("enrolment", "image", "kind", "answer", "rt_ms", "surplus")
    list_filter = ("enrolment__study", "kind")
    list_select_related = ("enrolment__annotator", "enrolment__study", "image")
    exclude = ("trial",)  # which is named by its token
