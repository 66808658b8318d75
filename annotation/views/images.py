"""A study's images: uploading them, and editing the gold set."""

import uuid

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import tasks
from annotation.collecting.gold_editing import gold_questions, set_gold, set_retired
from annotation.forms import UploadForm
from annotation.studies import study_or_404
from howhard.errors import HowhardError
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.pages import reporting


def images(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    form = UploadForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        archive = form.cleaned_data["archive"]
        place = default_storage.save(f"uploads/{uuid.uuid4()}", archive)
        enqueue(
            tasks.import_upload, study.job_subject, request.user.pk, study_id=study.pk, place=place, name=archive.name
        )
        return redirect("images", slug)
    context = {
        "study": study,
        "form": form,
        "job": jobs_of(tasks.import_upload, study.job_subject).first(),
        "images": study.images.count(),
        "classes": study.categories.count(),
        "gold": gold_questions(study),
    }
    return render(request, "studies/images.html", context)


@require_POST
def edit_gold(request: HttpRequest, slug: str) -> HttpResponse:
    study, name, gold = study_or_404(request, slug), request.POST.get("image", "").strip(), "remove" not in request.POST
    with reporting(request, f"{name} is {'now' if gold else 'no longer'} gold."):
        if not name.isprintable() or (image := study.images.filter(name=name).first()) is None:
            raise HowhardError(f"the study has no image with the id {name}")
        set_gold(image, gold)
    return redirect("images", slug)


@require_POST
def retire_question(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    question = get_object_or_404(study_or_404(request, slug).questions, pk=pk)
    retired = "restore" not in request.POST
    with reporting(request, f"The question is {'retired' if retired else 'restored'}, and everyone is judged again."):
        set_retired(question, retired)
    return redirect("labels" if "from-labels" in request.GET else "images", slug)
