"""What each panel of templates/panels/ shows. The pages and the HTML report are built from the same panels."""

from typing import Any

from analysis.dashboards import figures
from analysis.findings import labels, people, scores
from analysis.models import ScoreSet, StoredModel
from annotation.models import Study
from annotation.wording import spoken_name

Panel = dict[str, Any]


def distribution(score_set: ScoreSet) -> Panel:
    found = scores.distribution(score_set)
    return found | {
        "chart": figures.score_histogram(found["histogram"]),
        "planted": scores.against_planted(score_set),
        "galleries": {end: scores.extremes(score_set, hardest=end == "hardest") for end in ("easiest", "hardest")},
    }


def comparison(first: ScoreSet, second: ScoreSet) -> Panel:
    found = scores.comparison(first, second)

    def facts(score_set: ScoreSet) -> dict[str, Any]:
        counts = {name: score_set.counts.get(name) for name in ("images", "responses", "annotators")}
        removed = {
            f"removed: {rule['description']}": rule["responses"] for rule in score_set.removed if rule["responses"]
        }
        return {"method": score_set.method, **score_set.settings, **counts, **removed}

    one, other = facts(first), facts(second)
    return found | {
        "first": first,
        "second": second,
        "differences": [
            (name.replace("_", " "), one.get(name), other.get(name))
            for name in one | other
            if one.get(name) != other.get(name)
        ],
        "chart": found["points"]
        and figures.scatter(found["points"], f"Score set {first.pk}", f"Score set {second.pk}"),
    }


def agreement(study: Study, score_set: ScoreSet | None) -> Panel:
    found, reliability = people.agreement(study), score_set and score_set.reliability
    versions = figures.agreement_versions(found) if found else {}
    return {
        "found": found,
        "versions": list(versions.items()),
        "chart": found and figures.agreement_taus(versions),
        "reliability": reliability,
        "reliability_chart": reliability and figures.reliability_curve(reliability),
    }


def properties(study: Study, score_set: ScoreSet | None) -> Panel:
    found = labels.properties(study, score_set)
    trends = {figures.PROPERTY_LABELS[name]: row["trend"] for name, row in found.items() if row.get("trend")}
    points = found["combined"].get("points")
    return {
        "rows": [{"label": figures.PROPERTY_LABELS[name], **row} for name, row in found.items()],
        "chart": any(row["tau"] is not None for row in found.values()) and figures.property_taus(found),
        "trends": [figures.trend(rows, label) for label, rows in trends.items()],
        "combined_chart": points and figures.predicted_against_true(points),
    }


def classes(study: Study, score_set: ScoreSet | None) -> Panel:
    found = labels.classes(study, score_set)
    classifier = labels.people_against_classifier(study, found)
    return {
        "rows": [{"name": name, "label": spoken_name(name), **row} for name, row in found.items()],
        "chart": found and figures.class_means(found),
        "classifier": classifier,
        "classifier_chart": classifier and figures.classes_against_classifier(found),
    }


def predictor(study: Study, stored: StoredModel) -> Panel:
    return {
        "model": stored,
        "chart": figures.predicted_against_true(stored.test_predictions),
        "beside": people.predictor_beside_people(study, stored),
    }
