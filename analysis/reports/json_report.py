"""Every figure of a study's dashboards, as `howhard report --json` and the API give them."""

from typing import Any

from analysis.predictors.active_model import Researcher, active_beside
from analysis.predictors.beside_people import predictor_beside_people
from analysis.predictors.models import StoredModel
from analysis.predictors.verdicts import verdict_of
from analysis.reports import doubts, labels
from analysis.reports.methods_text import methods_paragraph
from analysis.scores import findings
from analysis.scores.agreement import agreement_of
from analysis.scores.models import ScoreSet
from analysis.scores.score_sets import catch_up
from annotation.models import Study
from annotation.studies.monitoring import study_progress
from predictor.verdict import conclusions


def build_report(study: Study, user: Researcher | None = None) -> dict[str, Any]:
    score_set, stored = catch_up(study), study.stored_models.first()
    agreement, classes = agreement_of(study), labels.classes(study, score_set)
    properties, peoples = labels.properties(study, score_set), study.score_sets.of_people()
    properties["combined"].pop("points", None)
    return {
        "study": study.slug,
        "simulated": study.simulated or bool(score_set and score_set.simulated),
        "predicted": bool(score_set and score_set.is_predicted),
        "images": study.images.count(),
        "images_with_file": study.images.with_file().count(),
        "progress": study_progress(study),
        "score_set": score_set and _describe(score_set),
        "scores": score_set and _scores(score_set),
        "reliability": peoples and peoples.reliability,
        "agreement": agreement,
        "properties": properties,
        "classes": classes,
        "classifier": labels.people_against_classifier(study, classes),
        "doubtful_labels": doubts.doubtful_labels_to_publish(study),
        "predictor": stored and _predictor(study, stored, user),
        "methods": methods_paragraph(study, peoples, agreement),
    }


def _describe(score_set: ScoreSet) -> dict[str, Any]:
    fields = ("id", "method", "origin", "simulated", "source", "settings", "removed", "counts", "model")
    return {name: getattr(score_set, name) for name in fields} | {
        "name": str(score_set),
        "out_of_date": score_set.is_out_of_date,
        "created_at": score_set.created_at.isoformat(),
    }


def _scores(score_set: ScoreSet) -> dict[str, Any]:
    return findings.distribution(score_set) | {
        "easiest": findings.extremes(score_set, hardest=False),
        "hardest": findings.extremes(score_set, hardest=True),
        "against_planted": findings.against_planted(score_set),
    }


def _predictor(study: Study, stored: StoredModel, user: Researcher | None) -> dict[str, Any]:
    verdict = verdict_of(stored, active_beside(study, user))
    return {
        "id": stored.pk,
        "backbone": stored.backbone,
        "learning_curve": None,
        **stored.card,
        "beside_people": predictor_beside_people(study, stored),
        "verdict": verdict,
        "conclusions": conclusions(stored.card, verdict),
    }
