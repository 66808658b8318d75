"""The Predict page. Its script posts every change, and gets JSON."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial, wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_POST, require_safe

from analysis.batches import adding, changes, downloads, tasks
from analysis.batches.changes import all_jobs, batch_of, report_file
from analysis.batches.gallery import gallery
from analysis.batches.models import Batch, BatchPhoto
from analysis.batches.scorers import Scorer, scorer_of
from analysis.batches.scoring import finished
from analysis.inspections.forms import MAX_LEVELS, SplitForm
from analysis.predictors.active_model import active_model, usable_models
from annotation.forms import NewStudyForm
from annotation.models import Study
from annotation.photos import stored_copy
from howhard.errors import HowhardError
from howhard.files.photos import SUFFIXES, DamagedPhoto, suffix_of
from howhard.files.text import printable, size_in_words
from howhard.jobs.models import Job
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.jobs.uploads import store_upload
from howhard.web.errors import wants_page
from howhard.web.filters import sentence
from howhard.web.pages import download, reporting

THUMBNAIL_SIDE = 480


def _on_the_batch(view: Callable[..., HttpResponseBase | None]) -> Callable[..., HttpResponseBase]:
    """Hands a view the user's batch. A refusal goes to the script as JSON, and to a browser on the Predict page."""

    @wraps(view)
    def wrapped(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if request.method == "POST" and not wants_page(request):
            try:
                return view(request, batch_of(request.user), **arguments) or JsonResponse({})
            except HowhardError as error:
                return JsonResponse({"detail": sentence(str(error))}, status=400)
        with reporting(request):
            if response := view(request, batch_of(request.user), **arguments):
                return response
        return redirect("predict")

    return wrapped


@require_safe
@never_cache
def predict(request: HttpRequest) -> HttpResponse:
    scorer = scorer_of(batch := batch_of(request.user))
    # The jobs first: one that ended after the photos were counted would leave the page stale, and at rest.
    busy = all_jobs(batch).filter(ended_at=None).exists()
    context = {
        "busy": busy,
        "scoring": jobs_of(tasks.score, batch.job_subject).first(),
        "zips": list(jobs_of(tasks.add_zip, batch.job_subject).reverse()),
        "made": _study_made(batch),
        "scorer": scorer,
        "models": usable_models(request.user),
        "active": active_model(request.user),
        "report": _report_job(batch, scorer),
        "suffixes": sorted(SUFFIXES),
        "limits": {
            "photos": adding.MAX_PHOTOS,
            "bytes": adding.MAX_BYTES,
            "photo_bytes": adding.MAX_PHOTO_BYTES,
            "in_words": [size_in_words(size) for size in (adding.MAX_BYTES, adding.MAX_PHOTO_BYTES)],
        },
        **gallery(batch, scorer, request.GET),
    }
    context["ready"] = context["totals"]["scored"] and not context["totals"]["waiting"]
    return render(request, "dashboards/predict.html", context)


@require_POST
@_on_the_batch
def add(request: HttpRequest, batch: Batch) -> HttpResponse:
    """Takes the files `image`, with a `path` for each, since Django keeps only a file's own name."""
    files = request.FILES.getlist("image")
    paths = request.POST.getlist("path") or [file.name or "" for file in files]
    if not files or len(paths) != len(files):
        raise HowhardError("choose photos, a folder or a zip to add")
    changes.check_free(batch)
    changes.resume(batch)
    photos, zips = [], []
    for path, file in zip(paths, files, strict=True):
        if suffix_of(path) != ".zip":
            photos.append(adding.Arrival(path, file.size or 0, file.open))
        elif (file.size or 0) > adding.MAX_BYTES:
            raise HowhardError(f"{printable(path)}: the zip is over the limit of {adding.MAX_BYTES >> 30} GB")
        else:
            zips.append((printable(path)[-200:], file))
    for name, file in zips:
        enqueue(tasks.add_zip, batch.job_subject, batch.user_id, batch_id=batch.pk, place=store_upload(file), name=name)
    outcome = adding.add_photos(batch, photos)
    tasks.go_on_scoring(batch.pk)
    return JsonResponse(asdict(outcome))


@require_POST
@_on_the_batch
def change(request: HttpRequest, batch: Batch) -> None:
    actions: dict[str, Callable[[Batch], None]] = {
        "choose": partial(changes.choose, choice=request.POST.get("model", "")),
        "score": changes.start_scoring,
        "stop": changes.stop,
        "remove-damaged": changes.remove_damaged,
        "dismiss": changes.dismiss,
        "clear": changes.clear,
    }
    if not (action := actions.get(request.POST.get("do", ""))):
        raise HowhardError("that cannot be done to a batch")
    action(batch)


@require_POST
@_on_the_batch
def remove(request: HttpRequest, batch: Batch, pk: int) -> None:
    if BatchPhoto.objects.filter(pk=pk).exclude(batch=batch).exists():
        raise Http404
    changes.remove(batch, batch.photos.filter(pk=pk))  # a second click finds it gone, which is no mistake


@require_safe
@cache_control(private=True, max_age=600)
def thumbnail(request: HttpRequest, pk: int) -> HttpResponse:
    photo = get_object_or_404(BatchPhoto.objects.only("file_name"), batch__user=request.user.pk, pk=pk)
    try:
        return HttpResponse(stored_copy(photo.file_name, photo.thumbnail_name, THUMBNAIL_SIDE), "image/jpeg")
    except (DamagedPhoto, FileNotFoundError) as error:
        raise Http404 from error


@require_safe
@_on_the_batch
def scores(request: HttpRequest, batch: Batch) -> HttpResponseBase:
    return download(downloads.score_lines(batch, scorer_of(batch)), "batch-predicted-scores.csv")


@require_safe
@_on_the_batch
def levels(request: HttpRequest, batch: Batch) -> HttpResponseBase:
    if not (form := SplitForm({"levels": request.GET.get("levels", 3)})).is_valid():
        raise HowhardError(f"the number of levels must be a whole number from 1 to {MAX_LEVELS}")
    lines = downloads.level_lines(batch, scorer_of(batch), form.cleaned_data["levels"])
    return download(lines, "batch-predicted-levels.csv")


@_on_the_batch
def report(request: HttpRequest, batch: Batch) -> HttpResponseBase | None:
    finished(batch, scorer := scorer_of(batch))
    job = _report_job(batch, scorer)
    if request.method != "POST":
        if not job:
            raise HowhardError("there is no report of the batch as it is now; make it again")
        return report_file(batch).download("batch-report.html")
    if not (job and job.state == Job.State.DONE):
        report_file(batch).start(batch.user_id, batch_id=batch.pk, version=downloads.version_of(batch, scorer))
    return None


@_on_the_batch
def make_study(request: HttpRequest, batch: Batch) -> HttpResponse | None:
    photos = finished(batch, scorer := scorer_of(batch)).exclude(score=None)
    if "again" in request.POST:
        if not (made := _study_made(batch)) or made["job"].result:
            raise HowhardError("there is no study to finish")
        changes.start_study(batch, made["study"])
        return None
    form = NewStudyForm(request.POST or None, instance=Study(owner_id=batch.user_id))
    if form.is_valid():
        changes.start_study(batch, form.instance)
        return redirect("predict")
    return render(request, "batches/study.html", {"form": form, "photos": photos.count(), "scorer": scorer})


def _report_job(batch: Batch, scorer: Scorer) -> Job | None:
    job = report_file(batch).job
    return job if job and job.arguments["version"] == downloads.version_of(batch, scorer) else None


def _study_made(batch: Batch) -> dict[str, Any] | None:
    job = jobs_of(tasks.make_study, batch.job_subject).first()
    study = job and Study.objects.visible_to(batch.user).filter(pk=job.arguments["study_id"]).first()
    return {"job": job, "study": study} if study else None
