import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from rest_framework.authtoken.models import Token

from analysis.predictors import api
from howhard.accounts.models import User

pytestmark = pytest.mark.database_free


def photos(count):
    return {"data": {"image": [SimpleUploadedFile("a.jpg", b"1") for _ in range(count)]}}


@pytest.fixture
def client(db):
    token = Token.objects.create(user=User.objects.create(username="ada"))
    return Client(raise_request_exception=False, headers={"Authorization": f"Token {token.key}"})


@pytest.mark.parametrize(
    ("method", "path", "options", "status", "words"),
    [
        ("post", "predict", photos(101), 400, "at most 50 photos"),
        ("post", "predict", photos(51), 400, "no more than 50"),
        ("post", "predict", {"data": {str(name): "" for name in range(1001)}}, 400, "too many fields"),
        ("post", "predict", {"data": "x", "content_type": "multipart/form-data"}, 400, "boundary"),
        ("post", "predict", {"data": "x", "content_type": "text/plain"}, 415, "text/plain"),
        ("post", "clicks", {"data": " " * (3 << 20), "content_type": "application/json"}, 400, "limit of 2.5 MB"),
        ("post", "predict/", {}, 404, "no slash"),
        ("get", "predict", {"HTTP_HOST": "other.example"}, 400, "HOWHARD_URL"),
        ("get", "predict", {}, 405, "GET"),
        ("get", "nothing", {}, 404, "nothing at /api/v1/nothing"),
        ("get", "jobs/12", {}, 404, "nothing at /api/v1/jobs/12"),
        ("get", "studies/none/report/html", {}, 404, "detail"),
        ("post", "schema", {}, 405, "POST"),
        ("post", "", {}, 405, "POST"),
    ],
)
def test_a_mistake_gets_json_that_names_the_cause(client, method, path, options, status, words):
    reply = getattr(client, method)(f"/api/v1/{path}", **options, HTTP_ACCEPT="text/html,*/*;q=0.8")
    assert (reply.status_code, reply["Content-Type"]) == (status, "application/json")
    assert words in reply.text


def test_so_does_a_fault_of_ours(client, monkeypatch):
    monkeypatch.setattr(api, "validated", None)
    reply = client.post("/api/v1/predict")
    assert reply.status_code == 500 and "fault is ours" in reply.json()["detail"]


def test_a_page_names_the_cause_too(client):
    assert "too many fields" in client.post("/login/", {str(name): "" for name in range(1001)}).text
    assert "HOWHARD_URL" in client.get("/login/", HTTP_HOST="other.example").text
    assert "<h1>Page not found" in client.get("/nothing").text
