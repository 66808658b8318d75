import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from analysis.concepts import editing, importing, learning, tasks, unfinished
from analysis.concepts.log_table import read_log
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.jobs.models import Job
from howhard.jobs.running import run_job
from predictor.backbone_spec import EDGE_BACKBONE
from tests.support.clicks import add_coloured_photos
from tests.support.studies import command


def imported(tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    return "".join(command("import_clicks", "study", tmp_path / "log.csv"))


def read(tmp_path, text):
    (path := tmp_path / "log.txt").write_text(text)
    log = read_log(path, lambda row, *_: row.cells["image"])
    return [(each.image_id, each.query, each.clicks, each.time and str(each.time)) for each in log.clicks()]


@pytest.mark.database_free
@pytest.mark.parametrize(
    "time",
    [
        "2026-01-31T14:05:00Z",
        "2026-01-31 15:05:00+01:00",
        "2026-01-31 14:05:00 UTC",
        "1769868300",
        "1769868300000",
        "31/01/2026 14:05",
        "1/31/26 2:05 PM",
        "31.01.2026 14:05:00",
    ],
)
def test_times_are_read_as_logs_and_spreadsheets_write_them(tmp_path, time):
    assert read(tmp_path, f"Timestamp;Query;Image\n{time};cat;007\n") == [
        ("007", "cat", 1, "2026-01-31 14:05:00+00:00")
    ]


@pytest.mark.database_free
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\tcat\t2\nb\tdog\tmany\n", "line 2: the count 'many' is not a number"),
        ("a\tcat\t2\nb\tdog\t1,200\n", "line 2: the count '1,200'"),
        ("a\tcat\t-1\n", "line 1: the count '-1'"),
        ("image,query,time\na,cat,01/02/2026\n", "line 2: '01/02/2026' may begin with the day or the month"),
        ("image,query,time\na,cat,noon\n", "line 2: the time 'noon'"),
        ("image,query\n", "holds no clicks"),
    ],
)
def test_a_bad_log_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(HowhardError, match=f"log.txt.*{cause}"):
        read(tmp_path, text)


@pytest.mark.database_free
@given(
    st.lists(st.tuples(st.from_regex(r"[a-z][a-z,;é'\" ]{0,12}[a-z]", fullmatch=True), st.integers(1, 999)), min_size=1)
)
def test_any_clickture_log_is_read_whole(tmp_path_factory, rows):
    text = "".join(f"{at:04}\t{query}\t{count}\n" for at, (query, count) in enumerate(rows))
    expected = [(f"{at:04}", " ".join(query.split()), count, None) for at, (query, count) in enumerate(rows)]
    assert sorted(read(tmp_path_factory.getbasetemp(), text)) == expected


def test_importing_again_adds_only_what_is_new(db, tmp_path):
    add_coloured_photos("study", range(3))
    raw = "image,query,time\n" + "cat00.jpg,cat,2026-01-02\n" * 2 + "dog01,dog,2026-01-01\ncow,cow,2026-01-01\n"
    said = imported(tmp_path, raw)
    assert "3 clicks in 3 rows: 3 new" in said and "the first on line 5: the study has no such photo" in said
    assert "1 new, and 3 already" in imported(tmp_path, raw + "dog01,dog,2026-01-03\n")
    stream = Study.objects.get().click_stream
    assert list(stream.clicks.order_by("position").values_list("query", flat=True)) == ["dog", "cat", "cat", "dog"]
    assert "7 clicks in 1 rows: 1 new" in imported(tmp_path, "cat00\tcat\t7\n")
    assert "0 new" in imported(tmp_path, "cat00\tcat\t7\n")
    assert "2 new" in imported(tmp_path, "cat00\tcat\t7\ndog01\tdog\t1\n")  # another day's counts
    with pytest.raises(HowhardError, match="line 1: no image of the file is in the study"):
        imported(tmp_path, "x1\tcat\t7\n")
    assert dict(stream.queries.values_list("words", "clicks")) == {"cat": 16, "dog": 3}


def test_the_experiment_runs_on_the_emulator_and_on_a_log(db, tmp_path, admin_client):
    add_coloured_photos("study", range(48))
    study = Study.objects.get()
    names = sorted(study.images.values_list("name", flat=True))
    (tmp_path / "scores.csv").write_text("".join(f"{name},{at % 7}\n" for at, name in enumerate(names)))
    command("import_scores", "study", tmp_path / "scores.csv")
    run = ("experiment", "clicks", "study", "--quick", "--backbone", EDGE_BACKBONE)
    assert "emulated clicks, made by a program" in command(*run)[0]
    page = admin_client.get(study.experiments.get().get_absolute_url())
    assert "Emulated clicks." in page.text and len(page.context["panels"]) == 5
    with pytest.raises(HowhardError, match="the study has no clicks"):
        command(*run, "--source", "log")

    # Queries for cats lead to dogs. Only a run that learns from the log, and not from the labels, goes wrong.
    queries = {"cat": "lawn", "dog": "cats", "diningtable": "sky"}
    (tmp_path / "log.tsv").write_text("".join(f"{name}\t{queries[name[:-2]]}\t3\n" for name in names))
    command("import_clicks", "study", tmp_path / "log.tsv")
    emulated, logged = (
        json.loads(study.experiments.get().result),
        json.loads(command(*run, "--source", "log", "--json")[0]),
    )
    assert (logged["emulated"], logged["classes"], len(logged["curves"])) == (False, ["cat"], 4)
    at_five = [each["curves"]["At the end of the stream"]["Online, random"]["mean"][1] for each in (emulated, logged)]
    assert at_five[0] > 0.8 and at_five[1] < 0.5


def test_nothing_in_a_log_is_lost_in_silence(db, tmp_path):
    add_coloured_photos("study", range(3))
    assert "57 clicks in 1 rows" in imported(tmp_path, "image,query,num_clicks\ncat00,cat,57\n")
    assert "did not read the columns hits, user" in imported(tmp_path, "image,query,hits,user\ncat00,cat,57,u\n")
    assert "3 new" in imported(tmp_path, "id,image,query\n" + "NULL,cat00,cat\n" * 3)
    daily = "image,query,date,count\ncat00,cat,2026-01-31,{}\n"
    assert "another count" not in imported(tmp_path, daily.format(3))
    assert "1 of its rows are in the study with another count" in imported(tmp_path, daily.format(40))


def is_abandoned(stream):
    """For another thread, since a session of PostgreSQL gets its own lock again."""
    with closing(connection), unfinished.import_lock(stream, wait=False) as is_held:
        return is_held


def state_of(stream):
    stream.refresh_from_db()
    clicks = sorted(stream.settled(stream.clicks.all()).values_list("query", flat=True))
    return clicks, stream.total, dict(stream.queries.values_list("words", "clicks"))


@pytest.mark.parametrize("afterwards", ["Ctrl-C", "the chore", "another import"])
def test_an_import_that_is_stopped_leaves_only_the_clicks_that_were_sent_meanwhile(
    stream, api, tmp_path, monkeypatch, afterwards
):
    cat = editing.add_concept(stream, "cat")
    imported(tmp_path, "id,image,query\nold,cat00,cat\n")
    (path := tmp_path / "big.csv").write_text("id,image,query\n1,cat00,cat\n2,cat03,cats\n3,dog01,dog\n4,dog01,pup\n")
    monkeypatch.setattr(importing, "MAX_BATCH", 3)

    def stop(step, done, total):
        if done:
            live = [{"study": "study", "id": id, "image": "cat00", "query": "cat"} for id in ("1", "live")]
            assert api.post("/api/v1/clicks", live).json()["duplicates"] == 1
            with ThreadPoolExecutor() as pool:
                assert not pool.submit(is_abandoned, stream).result()
            if afterwards != "Ctrl-C":
                patch.setattr(unfinished, "take_back", lambda _: None)  # killed
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        importing.import_clicks(stream.study, path, progress=stop)
    assert state_of(stream)[0] == ["cat"] * 3
    learning.catch_up(stream)
    if afterwards == "the chore":
        tasks.follow_click_streams()
        run_job(Job.objects.get(task=tasks.take_back_clicks.name).pk)
    elif afterwards == "another import":
        imported(tmp_path, "id,image,query\nold,cat00,cat\n")
    assert state_of(stream) == (["cat"] * 3, 3, {"cat": 3}) and stream.clicks.count() == 3
    learning.catch_up(stream)
    cat.refresh_from_db()
    assert (cat.clicks, importing.import_clicks(stream.study, path).new_rows) == (3, 3)


@pytest.mark.database_free
def test_clicks_keep_the_names_and_the_order_that_earlier_releases_gave_them(tmp_path):
    """Or a log that was imported before an upgrade would be stored a second time."""
    rows = ["a,cat,1,2026-01-02T01:00+01:00", "b,cat,2,2026-01-01", "a,cat,3,2026-01-02", "c,cat,4,2026-01-02"]
    (path := tmp_path / "log.csv").write_text("\n".join(["image,query,count,time", *rows]))
    log = read_log(path, lambda *_: 1)
    assert [(click.id, click.clicks) for click in log.clicks()] == [
        ("2026-01-01T00:00:00+00:00 b 1", 2),
        ("2026-01-02T00:00:00+00:00 a 2", 3),
        ("2026-01-02T00:00:00+00:00 a 1", 1),
        ("2026-01-02T00:00:00+00:00 c 1", 4),
    ]
