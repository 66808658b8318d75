from django.contrib import admin

from howhard.admin_bases import ReadOnlyAdmin
from howhard.jobs.models import Job


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ("task", "subject", "state", "step", "done", "total", "error", "created_at")
    list_filter = ("state", "queue")
