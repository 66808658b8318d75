"""The paper's Tables 1 to 3."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis import figures, findings
from annotation.studies import study_or_404
from annotation.wording import spoken_name


def agreement(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    found = findings.agreement(study)
    context = {
        "study": study,
        "agreement": found,
        "gold_images": study.images.filter(gold=True).count(),
        "chart": found and figures.agreement_taus(found["each"]),
    }
    return render(request, "dashboards/agreement.html", context)


def properties(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    score_set = study.score_sets.active()
    found = findings.properties(study, score_set)
    context = {
        "study": study,
        "score_set": score_set,
        "rows": [{"label": figures.PROPERTY_LABELS[name], **row} for name, row in found.items()],
        "chart": any(row["tau"] is not None for row in found.values()) and figures.property_taus(found),
    }
    return render(request, "dashboards/properties.html", context)


def classes(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    score_set = study.score_sets.active()
    found = findings.classes(study, score_set)
    context = {
        "study": study,
        "score_set": score_set,
        "rows": [{"label": spoken_name(name), **row} for name, row in found.items()],
        "chart": found and figures.class_means(found),
    }
    return render(request, "dashboards/classes.html", context)
