from django.contrib import admin

from howhard.jobs.models import Job
from howhard.web.admin import ReadOnlyAdmin


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ("task", "subject", "state", "step", "done", "total", "error", "created_at")
    list_filter = ("state", "queue")
