from analysis.findings import labels, people, scores
from analysis.findings.following import people_not_following
from annotation.models import Study


def warm_up(study: Study) -> None:
    """Fill the cache after a change, so that the first look at a dashboard does not wait."""
    study.refresh_from_db()
    people.agreement(study)
    people.doubtful_labels(study)
    people.doubtful_gold(study)
    people_not_following(study)
    if stored := study.stored_models.first():
        people.predictor_beside_people(study, stored)
    if score_set := study.score_sets.active():
        labels.properties(study, score_set)
        labels.people_against_classifier(study, labels.classes(study, score_set))
        labels.image_table(study, score_set)
        scores.against_planted(score_set)
        if other := study.score_sets.exclude(pk=score_set.pk).first():
            scores.comparison(other, score_set)
