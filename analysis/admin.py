from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ActionForm
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from analysis.predictors import tasks as predictor_tasks
from analysis.predictors.active_model import activate, as_argument
from analysis.predictors.choices import DEVICE_CHOICES, RECIPE_CHOICES
from analysis.predictors.models import StoredModel
from analysis.scores import tasks as score_tasks
from analysis.scores.models import ScoreSet
from analysis.scores.needs import need_responses, need_scored_photos
from annotation.models import Study
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.jobs.registry import Task
from howhard.web.admin import ReadOnlyAdmin, SuperuserAdmin
from howhard.web.pages import reporting
from predictor.copies import MIN_PHOTOS
from predictor.recipes import DEFAULT_RECIPE
from predictor.requirements import check_training


class StudyActionForm(ActionForm):
    recipe = forms.ChoiceField(label="Recipe to train:", required=False, choices=RECIPE_CHOICES)
    device = forms.ChoiceField(label="Device:", required=False, choices=DEVICE_CHOICES)


@admin.register(Study)
class StudyAdmin(SuperuserAdmin):
    """The admin page of studies. It is not in `annotation`, because its actions are this app's tasks."""

    list_display = ("name", "slug", "owner", "state", "simulated", "training")
    fields = ("name", "owner", "members", "viewers")
    filter_horizontal = ("members", "viewers")
    actions = ("score", "train")
    action_form = StudyActionForm

    @admin.action(description="Score the selected studies", permissions=["change"])
    def score(self, request: HttpRequest, queryset: QuerySet[Study]) -> None:
        with reporting(request):
            for study in queryset:
                need_responses(study)
            self._start(request, queryset, score_tasks.score, "scores")

    @admin.action(description="Train a predictor on the selected studies", permissions=["change"])
    def train(self, request: HttpRequest, queryset: QuerySet[Study]) -> None:
        posted = {"preset": request.POST.get("recipe"), "device": request.POST.get("device")}  # the admin checked them
        chosen = {name: text for name, text in posted.items() if text}
        with reporting(request):
            check_training(chosen.get("preset", DEFAULT_RECIPE), device=chosen.get("device", "auto"))
            for study in queryset:
                need_scored_photos(study, MIN_PHOTOS)
            self._start(request, queryset, predictor_tasks.train, "predictor", **chosen, **as_argument(request.user))

    @admin.display(description="Last training")
    def training(self, study: Study) -> str:
        if (job := jobs_of(predictor_tasks.train, study.job_subject).first()) is None:
            return "-"
        detail = job.error or (f"{job.step} {job.done}/{job.total}" if job.step and not job.is_over else "")
        return format_html('<a href="{}">{}</a> {}', reverse("predictor", args=[study.slug]), job.state, detail)

    def _start(self, request: HttpRequest, studies: QuerySet[Study], task: Task, page: str, **choices: Any) -> None:
        for study in studies:
            enqueue(task, study.job_subject, request.user.pk, study_id=study.pk, **choices)
            link = reverse(page, args=[study.slug])
            self.message_user(request, format_html('Started for {}. <a href="{}">Watch its progress.</a>', study, link))


@admin.register(ScoreSet)
class ScoreSetAdmin(ReadOnlyAdmin):
    list_display = ("id", "study", "method", "predicted_by", "simulated", "chosen", "created_at")

    def predicted_by(self, score_set: ScoreSet) -> str | None:
        return score_set.model and score_set.model["name"]


@admin.register(StoredModel)
class StoredModelAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "recipe", "backbone", "score_set", "photos", "figures", "created_at")
    list_select_related = ("study", "score_set")
    actions = ("make_active",)
    exclude = ("predictions",)

    @admin.display(description="Figures")
    def figures(self, stored: StoredModel) -> str:
        """None are listed here, since each model's are of its own test photos."""
        page = reverse("predictor", args=[stored.study.slug, stored.pk])
        return format_html('<a href="{}">Beside the other models</a>', page)

    @admin.action(description="Make the selected model my active one", permissions=["view"])
    def make_active(self, request: HttpRequest, queryset: QuerySet[StoredModel]) -> None:
        if queryset.count() != 1:
            self.message_user(request, "Select one model.", messages.ERROR)
        else:
            with reporting(request):
                activate(request.user, stored := queryset.get())
                self.message_user(request, f"{stored} now scores your photos.")
