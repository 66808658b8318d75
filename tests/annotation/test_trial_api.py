from datetime import timedelta

import pytest
from django.apps import apps
from django.core import serializers
from django.utils import timezone

from annotation.models import Annotator, Response, Trial
from tests.support.annotators import ApiAnnotator
from tests.support.studies import make_study

pytestmark = pytest.mark.django_db


def post(client, person, **body):
    headers = {"Authorization": f"Annotator {person.token}"}
    return client.post("/api/v1/trials", {"sitting": person.sitting} | body, "application/json", headers=headers)


def test_times_that_cannot_be_true_are_stored_and_flagged(study):
    person = ApiAnnotator(study).qualify()
    Trial.objects.update(leased_at=timezone.now() - timedelta(seconds=60))
    person.send(
        *(person.report(trial, rt_ms=time) for trial, time in zip(person.trials, (90, 900, 900_000), strict=True))
    )
    flags = Response.objects.order_by("-pk").values_list("rt_ms", "too_quick", "impossibly_long")[:3]
    assert sorted(flags) == [(90, True, False), (900, False, False), (900_000, False, True)]


def test_an_answer_cannot_be_changed_voided_or_given_for_someone_else(study):
    person, other = ApiAnnotator(study), ApiAnnotator(study)
    trial = person.trials[0]
    other.send(other.report(trial))
    assert not Response.objects.exists()
    person.send(person.report(trial, right=False), person.report(trial), {"trial": trial, "void": "hidden"})
    assert list(Response.objects.graded().values_list("correct", "trial__state")) == [(False, "answered")]


@pytest.mark.parametrize(
    "fault", [{"rt_ms": -1}, {"rt_ms": "nan"}, {"rt_ms": "inf"}, {"rt_ms": 1e308}, {"answer": None}, {"trial": "x"}]
)
def test_a_report_that_makes_no_sense_is_refused(study, client, fault):
    person = ApiAnnotator(study)
    assert post(client, person, reports=[person.report(person.trials[0]) | fault]).status_code == 400
    assert not Response.objects.exists()


def test_a_senseless_detail_does_not_cost_the_answer(study):
    person = ApiAnnotator(study)
    person.send(person.report(person.trials[0]) | {"timing": {"frame_rate": "fast", "pixel_ratio": 2}})
    assert Response.objects.values_list("frame_rate", "pixel_ratio").get() == (None, 2)


def test_an_image_is_served_only_while_its_trial_is_leased(study, client):
    person = ApiAnnotator(study)
    address = person.reply["trials"][0]["image"]
    assert client.get(address)["Content-Type"] == "image/jpeg"
    person.answer()
    assert client.get(address).status_code == 404


def test_one_prolific_id_is_one_annotator_for_good():
    studies = [make_study(slug, images=20, salt=slug, recruiting="prolific") for slug in ("a", "b")]
    people = [ApiAnnotator(study, "a" * 32, {"PROLIFIC_PID": pid}) for study in studies for pid in ("ab12", " AB12 ")]
    assert len({person.token for person in people}) == 2
    assert Annotator.objects.get().external_id == "ab12"


@pytest.mark.parametrize(
    ("recruiting", "link"),
    [
        ("prolific", {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}),
        ("prolific", {"PROLIFIC_PID": "PROLIFIC_PID"}),
        ("prolific", {}),
        ("sona", {"id": "%SURVEY_CODE%"}),
        ("sona", {"id": "XXXX"}),
        ("link", {"PROLIFIC_PID": "ab12"}),
    ],
)
def test_a_link_without_a_usable_id_never_becomes_an_annotator(client, recruiting, link):
    study = make_study(images=20, recruiting=recruiting)
    assert "This link does not work" in client.get(study.participant_path, link).text
    body = {"consent": True, "key": "a" * 32, "link": link}
    assert client.post(study.enrol_path, body, "application/json").status_code == 400
    assert not Annotator.objects.exists()


def test_no_ip_address_is_stored(study):
    ApiAnnotator(study).qualify()
    tables = [serializers.serialize("json", model.objects.all()) for model in apps.get_models()]
    assert any('"rt_ms"' in table for table in tables)
    assert not any("127.0.0.1" in table for table in tables)
