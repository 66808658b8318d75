"""Training a predictor, and using one."""

from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from analysis import tasks
from analysis.api.predictions import MAX_PHOTOS
from analysis.dashboards import panels
from analysis.forms import BackboneForm
from analysis.models import StoredModel
from annotation.models import Study
from annotation.studies import study_or_404
from howhard.jobs.queueing import enqueue, jobs_of


def predictor(request: HttpRequest, slug: str, pk: int | None = None) -> HttpResponse:
    study = study_or_404(request, slug)
    form = BackboneForm(request.POST or None)
    if form.is_valid():
        enqueue(tasks.train, study.job_subject, request.user.pk, study_id=study.pk, **form.cleaned_data)
        return redirect("predictor", slug)
    shown = get_object_or_404(study.stored_models, pk=pk) if pk else study.stored_models.first()
    context = {
        "study": study,
        "form": form,
        "score_set": study.score_sets.active(),
        "job": jobs_of(tasks.train, study.job_subject).first(),
        "models": study.stored_models.defer("predictions"),
        "panel": shown and panels.predictor(study, shown),
    }
    return render(request, "dashboards/predictor.html", context)


def model_file(request: HttpRequest, slug: str, pk: int) -> FileResponse:
    stored = get_object_or_404(study_or_404(request, slug).stored_models, pk=pk)
    return FileResponse(default_storage.open(stored.file_name), as_attachment=True, filename=f"{slug}-{pk}.safetensors")


def predict(request: HttpRequest) -> HttpResponse:
    models = StoredModel.objects.filter(study__in=Study.objects.visible_to(request.user))
    context = {"models": models.select_related("study").defer("predictions"), "max_photos": MAX_PHOTOS}
    return render(request, "dashboards/predict.html", context)
