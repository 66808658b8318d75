from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from analysis.inspections import tasks
from analysis.inspections.forms import SplitForm
from analysis.inspections.job_files import JobFile
from analysis.scores.models import ScoreSet
from analysis.scores.needs import need_scores
from annotation.models import Study
from annotation.studies.lookup import study_or_404
from howhard.jobs.models import Job
from howhard.web.pages import reporting


def inspect(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    report, levels = (JobFile(task, study.job_subject) for task in (tasks.inspect, tasks.split))
    last, making = levels.job, request.POST.get("make")
    form = SplitForm(request.POST if making == "split" else None, initial=last.arguments if last else None)
    if making == "report":
        with reporting(request):
            need_scores(study)
            report.start(request.user.pk, study_id=study.pk, for_user=request.user.pk)
        return redirect("inspect", slug)
    if form.is_valid():
        with reporting(request):
            need_scores(study)
            count, balance = form.cleaned_data["levels"], form.cleaned_data["balance"] or "class"
            levels.start(request.user.pk, study_id=study.pk, levels=count, balance=balance)
        return redirect("inspect", slug)
    score_set = study.score_sets.active()
    context = {
        "study": study,
        "score_set": score_set,
        "form": form,
        "has_classes": study.categories.exists(),
        "report": _shown(report.job, study, score_set),
        "split": _shown(last, study, score_set),
    }
    return render(request, "dashboards/inspect.html", context)


def download(request: HttpRequest, slug: str, is_report: bool) -> HttpResponseBase:
    made = JobFile(tasks.inspect if is_report else tasks.split, study_or_404(request, slug).job_subject)
    origin = (((job := made.job) and job.result) or {}).get("origin")
    with reporting(request):
        return made.download(f"{slug}-inspection.html" if is_report else f"{slug}-{origin}-levels.csv")
    return redirect("inspect", slug)


def _shown(job: Job | None, study: Study, score_set: ScoreSet | None) -> dict[str, Any]:
    result = job.result if job and job.state == Job.State.DONE else None
    now = (score_set and score_set.pk, study.labels_version)
    return {"job": job, "result": result, "is_old": result and (result["score_set"], result["labels_version"]) != now}
