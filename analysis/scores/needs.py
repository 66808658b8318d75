"""What a job will need of a study. A page asks first, so that nobody waits in a queue to be refused.

Each check is one count. The job itself has the last word, since it also knows which photos are copies.
"""

from analysis.scores.models import ScoreSet
from annotation.models import Response, Study
from howhard.errors import HowhardError


def need_responses(study: Study) -> None:
    if not Response.objects.filter(enrolment__study=study).exists():
        raise HowhardError(
            f"the study {study.slug} has no responses to score yet; launch it, or add some on the Imports page"
        )


def need_scores(study: Study) -> None:
    if not study.score_sets.active():
        raise HowhardError("the study has no scores yet; predict, measure or import some on the Scores page")


def need_peoples_scores(study: Study) -> ScoreSet:
    if not (found := study.score_sets.of_people()):
        has = "only predicted scores, and this needs people's" if study.score_sets.exists() else "no scores yet"
        raise HowhardError(f"the study {study.slug} has {has}; score its answers, or import scores")
    return found


def need_scored_photos(study: Study, least: int) -> None:
    """Of people's scores. A set that is about to be made again may grow, so it is not counted."""
    found = need_peoples_scores(study)
    count = study.images.with_file().filter(scores__score_set=found).count()
    if count < least and not (found.follows_answers and found.is_out_of_date):
        raise HowhardError(
            f"this needs at least {least} photos with people's scores, and the study {study.slug} has {count}; "
            "measure more, or add the scored images' files on the Images page"
        )


def need_labelled_photos(study: Study, least: int) -> None:
    if (count := study.images.with_file().exclude(labels_hash="").count()) < least:
        raise HowhardError(
            f"this needs at least {least} labelled photos, and the study has {count}; add some on the Images page"
        )
