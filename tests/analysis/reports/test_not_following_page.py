import math
import random

import pytest

from annotation.collecting.standing import overrule
from annotation.models import Trial
from tests.support.annotators import ApiAnnotator
from tests.support.studies import make_study

pytestmark = pytest.mark.django_db


@pytest.mark.database_free
def test_the_progress_page_names_someone_who_presses_at_once_while_they_work(admin_client):
    study = make_study(images=50, answers_per_question=10)
    difficulty = {pk: random.gauss(0, 0.4) for pk in study.images.order_by("pk").values_list("pk", flat=True)}

    def work(time_of):
        person = ApiAnnotator(study)
        while person.reply["answered"] < 40:
            images = dict(Trial.objects.filter(token__in=person.trials).values_list("token", "question__image"))
            person.send(*(person.report(str(trial), rt_ms=time_of(image)) for trial, image in images.items()))
        return person

    def named():
        return [row["enrolment"] for row in admin_client.get("/studies/study/").context["not_following"]]

    for _ in range(5):
        work(lambda image: 1200 * math.exp(random.gauss(difficulty[image], 0.15)))
    assert named() == []
    hasty = work(lambda image: random.gauss(250, 25))
    assert named() == [hasty.enrolment]
    assert (hasty.enrolment.standing, hasty.enrolment.ending) == ("trusted", None)
    page = admin_client.get("/studies/study/").text
    assert ("1 person does not seem to search" in page, "<td>Sure</td>" in page) == (True, True)
    overrule(hasty.enrolment, "excluded", "does not search", None)
    assert named() == []
