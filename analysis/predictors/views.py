"""Training a predictor and choosing one."""

from django.contrib import messages
from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.predictors import panels, tasks
from analysis.predictors.active_model import activate, active_beside, as_argument
from analysis.predictors.forms import TrainingForm
from analysis.scores.needs import need_scored_photos
from annotation.studies.lookup import study_or_404
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.web.pages import reporting
from predictor.copies import MIN_PHOTOS


def predictor(request: HttpRequest, slug: str, pk: int | None = None) -> HttpResponse:
    study = study_or_404(request, slug)
    form = TrainingForm(request.POST or None)
    if form.is_valid():
        with reporting(request):
            need_scored_photos(study, MIN_PHOTOS)
            choices = form.choices() | as_argument(request.user)
            enqueue(tasks.train, study.job_subject, request.user.pk, study_id=study.pk, **choices)
            return redirect("predictor", slug)
    shown = get_object_or_404(study.stored_models, pk=pk) if pk else study.stored_models.first()
    active = active_beside(study, request.user)
    context = {
        "study": study,
        "form": form,
        "score_set": study.score_sets.of_people(),
        "job": jobs_of(tasks.train, study.job_subject).first(),
        "active": active[0] if active else None,
    }
    if shown:
        panel = panels.predictor(study, shown, active)
        context |= {
            "panel": panel,
            "models": panels.listed_models(shown, active, panel["verdict"]),
            "testing": jobs_of(tasks.head_to_head, study.job_subject).filter(arguments__model_id=shown.pk).first(),
        }
    return render(request, "dashboards/predictor.html", context)


@require_POST
def activate_model(request: HttpRequest, slug: str, pk: int | None = None) -> HttpResponse:
    """Makes a stored model the user's active one; with no `pk`, the bundled one."""
    study = study_or_404(request, slug)
    stored = get_object_or_404(study.stored_models, pk=pk) if pk is not None else None
    with reporting(request):
        activate(request.user, stored, anyway="anyway" in request.POST)
        messages.success(request, f"{stored or 'The bundled model'} now scores your photos, here and through the API.")
    return redirect("predictor", slug, pk) if stored else redirect("predictor", slug)


@require_POST
def head_to_head(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    study = study_or_404(request, slug)
    stored = get_object_or_404(study.stored_models, pk=pk)
    active = as_argument(request.user)
    enqueue(tasks.head_to_head, study.job_subject, request.user.pk, model_id=stored.pk, download=True, **active)
    return redirect("predictor", slug, pk)


def model_file(request: HttpRequest, slug: str, pk: int) -> FileResponse:
    stored = get_object_or_404(study_or_404(request, slug).stored_models, pk=pk)
    return FileResponse(default_storage.open(stored.file_name), as_attachment=True, filename=f"{slug}-{pk}.safetensors")
