"""Every figure of a study's dashboards, as `howhard report --json` and the API give them."""

from typing import Any

from analysis import findings
from analysis.models import ScoreSet
from annotation.models import Study
from annotation.monitoring import study_progress


def build_report(study: Study) -> dict[str, Any]:
    score_set = study.score_sets.active()
    stored = study.stored_models.defer("test_points").first()
    return {
        "study": study.slug,
        "simulated": study.simulated or bool(score_set and score_set.simulated),
        "images": study.images.count(),
        "images_with_file": study.images.with_file().count(),
        "progress": study_progress(study),
        "score_set": score_set and _describe(score_set),
        "scores": score_set and _scores(score_set),
        "agreement": findings.agreement(study),
        "properties": findings.properties(study, score_set),
        "classes": findings.classes(study, score_set),
        "predictor": stored and {"id": stored.pk, "backbone": stored.backbone, **stored.card},
    }


def _describe(score_set: ScoreSet) -> dict[str, Any]:
    fields = ("id", "method", "simulated", "source", "settings", "removed", "counts")
    described = {name: getattr(score_set, name) for name in fields}
    return described | {"name": str(score_set), "created_at": score_set.created_at.isoformat()}


def _scores(score_set: ScoreSet) -> dict[str, Any]:
    return findings.distribution(score_set) | {
        "easiest": findings.extremes(score_set, hardest=False),
        "hardest": findings.extremes(score_set, hardest=True),
        "tau_with_planted": findings.planted_tau(score_set),
    }
