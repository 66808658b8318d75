from celery import Task
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from analysis import tasks
from analysis.models import ScoreSet, StoredModel
from annotation.models import Study
from howhard.admin_bases import ReadOnlyAdmin, SuperuserAdmin
from howhard.jobs.queueing import enqueue, jobs_of


@admin.register(Study)
class StudyAdmin(SuperuserAdmin):
    """Here, not in `annotation`, because its actions are this app's tasks."""

    list_display = ("name", "slug", "owner", "state", "simulated", "training")
    fields = ("name", "owner", "members")
    filter_horizontal = ("members",)
    actions = ("score", "train")

    @admin.action(description="Score the selected studies", permissions=["change"])
    def score(self, request: HttpRequest, queryset: QuerySet[Study]) -> None:
        self._start(request, queryset, tasks.score, "scores")

    @admin.action(description="Train a predictor on the selected studies", permissions=["change"])
    def train(self, request: HttpRequest, queryset: QuerySet[Study]) -> None:
        self._start(request, queryset, tasks.train, "predictor")

    @admin.display(description="Last training")
    def training(self, study: Study) -> str:
        if (job := jobs_of(tasks.train, study.job_subject).first()) is None:
            return "-"
        detail = job.error or (f"{job.step} {job.done}/{job.total}" if job.step and not job.is_over else "")
        return format_html('<a href="{}">{}</a> {}', reverse("predictor", args=[study.slug]), job.state, detail)

    def _start(self, request: HttpRequest, studies: QuerySet[Study], task: Task, page: str) -> None:
        for study in studies:
            enqueue(task, study.job_subject, request.user.pk, study_id=study.pk)
            link = reverse(page, args=[study.slug])
            self.message_user(request, format_html('Started for {}. <a href="{}">Watch its progress.</a>', study, link))


@admin.register(ScoreSet)
class ScoreSetAdmin(ReadOnlyAdmin):
    list_display = ("id", "study", "method", "simulated", "chosen", "created_at")


@admin.register(StoredModel)
class StoredModelAdmin(ReadOnlyAdmin):
    list_display = ("id", "study", "backbone", "score_set", "created_at")
    exclude = ("predictions",)
