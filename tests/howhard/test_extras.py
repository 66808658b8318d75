"""Pages and jobs without the extra `full`. tests/plain has the commands, in an environment that really lacks it."""

import sys
from importlib import import_module

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from analysis.predictors.tasks import train
from howhard.extras import naming_missing_extra
from howhard.jobs.models import Job
from howhard.jobs.queueing import enqueue
from howhard.jobs.running import run_job
from tests.support.studies import command

pytestmark = pytest.mark.database_free
RESNET, ADVICE = "timm/resnet18.a1_in1k", "comes with howhard"
TRAINING = {"recipe": "default", "device": "auto"}


@pytest.fixture(autouse=True)
def _plain(monkeypatch):
    monkeypatch.setattr("howhard.extras.find_spec", lambda module: None)


@pytest.fixture
def scored(study, tmp_path):
    rows = (f"{image.name},{image.pk % 7}\n" for image in study.images.all())
    (table := tmp_path / "scores.csv").write_text("image,score\n" + "".join(rows))
    command("import_scores", study.slug, table)
    return study


def test_a_form_says_so_and_queues_nothing(scored, researcher):
    for page, data in [
        ("predictor", TRAINING | {"recipe": "paper"}),
        ("predictor", TRAINING | {"recipe": "finetuned"}),
        ("predictor", TRAINING | {"backbone": RESNET}),
        ("predictor", TRAINING | {"device": "cuda"}),
        ("comparison", {"first": RESNET, "crops": "whole", "seed": 0}),
        ("experiments", {"kind": "localization"}),
        ("experiments", {"kind": "curriculum"}),
        ("experiments", {"kind": "self-training", "backbone": RESNET}),
        ("classes", {"backbone": RESNET}),
        ("prepare-search", {"backbone": RESNET}),
    ]:
        assert ADVICE in researcher.post(reverse(page, args=[scored.slug]), data, follow=True).text, (page, data)
        assert not Job.objects.exists()


def test_what_needs_no_extra_is_queued(scored, researcher):
    asked = [("predictor", TRAINING), ("experiments", {"kind": "clicks"}), ("classes", {"backbone": "builtin/edges"})]
    for count, (page, data) in enumerate(asked, 1):
        researcher.post(reverse(page, args=[scored.slug]), data)
        assert Job.objects.count() == count


def test_so_do_the_admins_action_and_a_prediction_with_a_stored_model(scored, admin_client):
    action = {"action": "train", "_selected_action": scored.pk, "recipe": "paper"}
    assert ADVICE in admin_client.post(reverse("admin:annotation_study_changelist"), action, follow=True).text
    command("train", scored.slug, "--backbone", "builtin/edges", "--from-scratch")
    scored.stored_models.update(backbone=RESNET)
    asked = {"image": SimpleUploadedFile("a.jpg", b"a"), "model": scored.stored_models.get().pk, "wait": 0}
    reply = admin_client.post(reverse("api-predict"), asked)
    assert reply.status_code == 400 and ADVICE in reply.text
    assert not Job.objects.exists()


def test_a_job_on_a_worker_without_it_fails_in_one_line(study, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "cv2", None)
    monkeypatch.setattr("analysis.predictors.training.train_predictor", lambda *_, **__: import_module("cv2"))
    job = enqueue(train, study_id=study.pk)
    run_job(job.pk)
    job.refresh_from_db()
    assert job.state == "failed" and job.error.startswith("this job needs cv2")
    assert not caplog.records


def test_another_missing_module_is_not_blamed_on_it():
    with pytest.raises(ModuleNotFoundError), naming_missing_extra("this"):
        import_module("torch_of_another_kind")
