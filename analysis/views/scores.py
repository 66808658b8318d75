from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis import exports, figures, findings, tasks
from analysis.forms import ScoringForm
from analysis.score_sets import choose_score_set
from annotation.studies import study_or_404
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.pages import download, reporting


def scores(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    form = ScoringForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        enqueue(tasks.score, study.job_subject, request.user.pk, study_id=study.pk, **form.settings())
        return redirect("scores", slug)
    context = {
        "study": study,
        "form": form,
        "job": jobs_of(tasks.score, study.job_subject).first(),
        "score_sets": study.score_sets.all(),
    }
    if score_set := study.score_sets.active():
        distribution = findings.distribution(score_set)
        context |= {
            "score_set": score_set,
            "distribution": distribution,
            "histogram": figures.score_histogram(distribution["histogram"]),
            "planted_tau": findings.planted_tau(score_set),
            "galleries": {
                end: findings.extremes(score_set, hardest=end == "hardest") for end in ("easiest", "hardest")
            },
        }
    return render(request, "dashboards/scores.html", context)


@require_POST
def choose(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    study = study_or_404(request, slug)
    score_set = get_object_or_404(study.score_sets, pk=pk)
    choose_score_set(study, None if score_set == study.score_sets.first() else score_set)
    return redirect("scores", slug)


def export(request: HttpRequest, slug: str, kind: str) -> HttpResponseBase:
    study = study_or_404(request, slug)
    if kind not in exports.KINDS:
        raise Http404
    with reporting(request):
        return download(exports.export_lines(study, kind, request.GET.get("identify") == "1"), f"{slug}-{kind}.csv")
    return redirect("scores", slug)
