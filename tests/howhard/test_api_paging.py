"""Following `next`, and query parameters that a route does not take."""

import base64

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Response
from tests.support.studies import command

pytestmark = pytest.mark.django_db
API = "/api/v1/studies/lab/"


@pytest.fixture
def load(tmp_path):
    def import_times(study, person, times):
        rows = "".join(f"{person},i{time},{time}\n" for time in times)
        (tmp_path / "times.csv").write_text(f"subject,image,rt_ms\n{rows}")
        command("import_responses", study, tmp_path / "times.csv")

    return import_times


def times_of(page):
    return [row["rt_ms"] for row in page["results"]]


def test_no_row_is_missed_or_repeated_when_rows_come_and_go_between_pages(load, admin_client):
    load("lab", "ann", [601, 602, 603])
    load("other", "ben", [701])
    first = admin_client.get(f"{API}responses?page_size=2").json()
    Response.objects.filter(rt_ms=601).delete()
    load("lab", "cy", [801, 802])
    second = admin_client.get(first["next"]).json()
    third = admin_client.get(second["next"]).json()
    assert list(map(times_of, (first, second, third))) == [[601, 602], [603, 801], [802]]
    assert third["next"] is None
    assert times_of(admin_client.get(third["previous"]).json()) == [603, 801]


def test_all_pages_are_of_one_set_of_scores(tmp_path, admin_client):
    def load(scores):
        (tmp_path / "scores.csv").write_text(scores)
        command("import_scores", "lab", tmp_path / "scores.csv", "--use")

    load("a,1\nb,2\n")
    first = admin_client.get(f"{API}scores?page_size=1").json()
    load("a,10\nb,20\n")
    assert [row["score"] for row in admin_client.get(first["next"]).json()["results"]] == [2]
    assert [row["score"] for row in admin_client.get(f"{API}scores").json()["results"]] == [10, 20]
    command("undo_import", "lab", "--scores", first["results"][0]["score_set"])
    assert admin_client.get(first["next"]).status_code == 404


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by the sizes of the tables")
def test_a_page_neither_sorts_nor_counts_the_study(load, admin_client):
    load("lab", "ann", [601, 602, 603])
    address = admin_client.get(f"{API}responses?page_size=1").json()["next"]
    with CaptureQueriesContext(connection) as queries:
        admin_client.get(address)
        statements = [query["sql"] for query in queries if "annotation_response" in query["sql"]]
    plans = [step for sql in statements for *_, step in connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}")]
    assert "SEARCH annotation_response USING INTEGER PRIMARY KEY (rowid>? AND rowid<?)" in plans
    assert not [step for step in plans if "TEMP B-TREE" in step or step.startswith("SCAN")]


def test_an_unknown_parameter_or_a_wrong_cursor_is_refused_by_name(load, admin_client):
    load("lab", "ann", [601])
    for address in (
        *(API + route for route in ("responses", "scores", "report", "report/html", "search", "concepts")),
        "/api/v1/jobs/00000000-0000-0000-0000-000000000000",
    ):
        reply = admin_client.get(address, {"page": 2})
        assert (reply.status_code, "no query parameter 'page'" in reply.json()["detail"]) == (400, True), address
    for address in ("/api/v1/predict", "/api/v1/clicks"):
        assert "no query parameter 'maps'" in admin_client.post(f"{address}?maps=true").json()["detail"]
    assert "takes cursor, page_size, identify" in admin_client.get(f"{API}responses?page=2").json()["detail"]
    for name, value in (("page_size", "all"), ("page_size", 0), ("identify", "please")):
        reply = admin_client.get(f"{API}responses", {name: value})
        assert (reply.status_code, list(reply.json())) == (400, [name])
    cursor = base64.b64encode(b"p=word").decode()
    assert "follow `next`" in admin_client.get(f"{API}responses", {"cursor": cursor}).json()["detail"]
    assert admin_client.get(f"{API}search?q=cat&limit=5&offset=0&format=json").status_code == 200
