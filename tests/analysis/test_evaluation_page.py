import json

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from howhard.jobs.models import Job
from howhard.jobs.running import run_job
from tests.support.detections import by_pycocotools, invent, scores_table, write
from tests.support.studies import command

pytestmark = pytest.mark.django_db
COCO, RESULTS = invent()


@pytest.fixture
def post(admin_client, monkeypatch):
    """Gives the evaluation's address, once its job has run."""
    monkeypatch.setattr("howhard.jobs.queueing._send", lambda job: None)

    def send(address="/evaluate/", **data):
        address = admin_client.post(address, {"levels": 2} | data)["Location"]
        for job in Job.objects.filter(task="evaluate", state="queued"):
            run_job(job.pk)
        return address

    return send


def upload(name, content):
    return SimpleUploadedFile(name, (content if isinstance(content, str) else json.dumps(content)).encode())


def test_a_study_keeps_the_ids_and_crowds_that_cocos_results_need(post, admin_client, tmp_path):
    command("import_images", "yard", write(tmp_path / "set" / "labels.json", COCO))
    command("import_scores", "yard", write(tmp_path / "scores.csv", scores_table(COCO)))
    study = admin_client.get("/evaluate/").context["upload"].fields["study"].queryset.get()
    address = post(study=study.pk, predictions=upload("out.json", RESULTS))
    data = admin_client.get(f"{address}?download=json").json()
    easy = [image["id"] for image in COCO["images"][:6]]
    assert data["levels"][0]["ap"] == pytest.approx(by_pycocotools(COCO, RESULTS, easy)[0])
    assert data["scores"]["origin"] == "imported"
    for page in (address, f"{address}?download=html"):
        assert data["summary"][0] in admin_client.get(page).text


def test_a_refused_upload_is_tried_again_with_options_and_then_deleted(post, admin_client, researcher, tmp_path):
    results = [each | {"category_id": each["category_id"] // 4 - 1 + (each["category_id"] > 4)} for each in RESULTS]
    files = {"labels": ("labels.json", COCO), "scores": ("scores.csv", scores_table(COCO))}
    files["predictions"] = ("out.json", [each for each in results if each["category_id"]])
    address = post(**{role: upload(*file) for role, file in files.items()})
    assert " out.json: its classes are unclear" in admin_client.get(address).text
    address = post(address, classes=str(write(tmp_path / "names.txt", "traffic cone\nbench\npigeon\n")))
    assert "--classes names 1," in admin_client.get(address).text  # the server's files are not read
    address = post(address, classes="from-0")
    assert "<li>out.json: took its class numbers" in admin_client.get(address).text
    assert researcher.get(address).status_code == 404
    places = [place for _, place in Job.objects.get().arguments["files"].values()]
    assert post(address, delete=1) == "/evaluate/"
    assert not Job.objects.exists() and not any(map(default_storage.exists, places))
