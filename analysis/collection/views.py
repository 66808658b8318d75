from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from analysis.collection import tasks
from analysis.collection.starting import start_predicting
from analysis.scores.one_scale import OneScale
from annotation.studies.budget import about_budget, check_budget, lift_budget
from annotation.studies.lookup import study_or_404
from howhard.errors import HowhardError
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.web.pages import reporting

PHOTOS_A_PAGE = 60


class BudgetForm(forms.Form):
    photos = forms.IntegerField(label="Photos to measure", min_value=1, max_value=100_000_000)
    quality = forms.ChoiceField(
        required=False,
        choices=[("", "As last predicted"), ("default", "Default"), ("fast", "Fast")],
        label="Model that looks at them",
    )


@require_POST
def predict_scores(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    with reporting(request):
        start_predicting(study, request.user, request.POST.get("quality", "default"))
    return redirect("scores", slug)


def budget(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    if "lift" in request.POST:
        with reporting(request, "The budget is lifted."):
            lift_budget(study)
        return redirect("budget", slug)
    form = BudgetForm(request.POST or None, initial={"photos": study.photo_budget})
    if form.is_valid():
        with reporting(request):
            check_budget(study, form.cleaned_data["photos"])
            enqueue(tasks.choose_photos, study.job_subject, request.user.pk, study_id=study.pk, **form.cleaned_data)
        return redirect("budget", slug)
    chosen = study.images.filter(budget_rank__isnull=False).order_by("budget_rank")
    context = {
        "study": study,
        "form": form,
        "job": jobs_of(tasks.choose_photos, study.job_subject).first(),
        "about": about_budget(study),
        "page": Paginator(chosen, PHOTOS_A_PAGE).get_page(request.GET.get("page")),
    }
    try:
        context["one_scale"] = OneScale(study, score_again=False).about()
    except HowhardError as error:
        context["lacking"] = str(error)
    return render(request, "dashboards/budget.html", context)
