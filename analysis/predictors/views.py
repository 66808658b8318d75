"""Training a predictor, choosing one, and using it."""

from django.contrib import messages
from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.jobs_api import MAX_PHOTO_BYTES, MAX_PHOTOS
from analysis.predictors import panels, tasks
from analysis.predictors.active_model import activate, active_beside, active_model, as_argument, usable_models
from analysis.predictors.forms import TrainingForm
from annotation.studies.lookup import study_or_404
from howhard.files.memory import make_room, one_photo
from howhard.files.photos import DamagedPhoto, display_copy
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.web.pages import reporting

PREVIEW_SIDE = 720


def predictor(request: HttpRequest, slug: str, pk: int | None = None) -> HttpResponse:
    study = study_or_404(request, slug)
    form = TrainingForm(request.POST or None)
    if form.is_valid():
        enqueue(
            tasks.train,
            study.job_subject,
            request.user.pk,
            study_id=study.pk,
            **form.choices(),
            **as_argument(request.user),
        )
        return redirect("predictor", slug)
    shown = get_object_or_404(study.stored_models, pk=pk) if pk else study.stored_models.first()
    jobs = jobs_of(tasks.train, study.job_subject)
    active = active_beside(study, request.user)
    context = {
        "study": study,
        "form": form,
        "score_set": study.score_sets.of_people(),
        "job": jobs.filter(ended_at=None).last() or jobs.first(),  # the one at work, not one that waits behind it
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


def predict(request: HttpRequest) -> HttpResponse:
    models, active = list(usable_models(request.user)), active_model(request.user)
    context = {
        "models": models,
        "active": active,
        "chosen": next((model for model in models if str(model.pk) == request.GET.get("model")), active),
        "max_photos": MAX_PHOTOS,
    }
    return render(request, "dashboards/predict.html", context)


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    """A photo as the model saw it, for formats that a browser cannot show or may not turn upright. Nothing is kept."""
    photo = request.FILES.get("image")
    if photo is None or (photo.size or 0) > MAX_PHOTO_BYTES:
        return HttpResponseBadRequest(f"Send one image of at most {MAX_PHOTO_BYTES >> 20} MB.", "text/plain")
    try:
        with one_photo():
            make_room(photo.size or 0)
            return HttpResponse(display_copy(photo.read(), PREVIEW_SIDE), "image/jpeg")
    except DamagedPhoto as error:
        return HttpResponseBadRequest(str(error), "text/plain")
