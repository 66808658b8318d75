from analysis.predictors.beside_people import predictor_beside_people
from analysis.reports import doubts, labels
from analysis.reports.following import people_not_following
from analysis.scores import findings
from analysis.scores.agreement import agreement_of
from analysis.scores.score_sets import score_sets_to_compare
from annotation.models import Study


def warm_up(study: Study) -> None:
    """Fill the cache after a change, so that the first look at a dashboard does not wait."""
    study.refresh_from_db()
    agreement_of(study)
    doubts.doubtful_labels(study)
    doubts.doubtful_gold(study)
    people_not_following(study)
    if stored := study.stored_models.first():
        predictor_beside_people(study, stored)
    if score_set := study.score_sets.active():
        labels.properties(study, score_set)
        labels.people_against_classifier(study, labels.classes(study, score_set))
        labels.image_table(study, score_set)
        findings.against_planted(score_set)
    if pair := score_sets_to_compare(study, {}):
        findings.comparison(*pair)
