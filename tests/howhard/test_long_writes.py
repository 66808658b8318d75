"""Long work writes in turns, and a kill between any two of them leaves nothing half-stored.

How long it keeps an annotator waiting is measured by `python -m benchmarks.long_writes`.
"""

import itertools
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from functools import partial

import pytest
from django.db import connection, transaction

from analysis.scores.frames import responses_frame
from analysis.scores.models import DroppedAnswer, Score, ScoreSet
from annotation.collecting.erasure import erase
from annotation.datasets.reading import read_dataset
from annotation.importing import unfinished
from annotation.importing.images import import_images
from annotation.importing.result_files import import_result_files
from annotation.importing.unfinished import clear_up_killed_imports
from annotation.models import (
    Annotator,
    Enrolment,
    Image,
    Question,
    Response,
    ResponseChange,
    ResponseImport,
    Study,
    UnfinishedImport,
)
from howhard import bulk
from tests.support.annotators import ApiAnnotator
from tests.support.datasets import simple_labels, write_voc
from tests.support.studies import audit, command, make_study

pytestmark = pytest.mark.django_db
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="on PostgreSQL an import is one transaction")
FIRST = "subject,image,rt_ms,correct\np,a,600,1\np,b,700,0\np,c,,0\nr,a,640,1\nr,b,30,1\n"
SECOND = "subject,image,rt_ms,correct\np,a,650,0\np,b,700,0\np,c,,0\np,d,800,1\np,f,810,1\np,g,820,1\nq,e,900,1\n"
CORRECTING = ("--replace", "--gate", "--deadline-ms", 2000)
PEOPLE = (("careful", 7, True), ("guesser", 11, False))
PAUSED_IMPORT = """
import sys, django
django.setup()
from django.core.management import call_command
from annotation.models import Response
from howhard import bulk

def pause():
    if Response.objects.filter(image__name="e").exists():
        print("half-way", flush=True)
        sys.stdin.read()

bulk.BUSY_SECONDS, bulk._pause = 0, pause
call_command("import_responses", *sys.argv[1:])
"""


class Killed(BaseException):
    pass


@pytest.fixture
def file(tmp_path):
    def write(text):
        (path := tmp_path / f"{len(text)}.csv").write_text(text)
        return path

    return write


@pytest.fixture
def after_each_kill(monkeypatch):
    """Stops `work` before its first turn, then from the same start before its second, and so on."""
    monkeypatch.setattr(bulk, "BUSY_SECONDS", 0)
    turn = bulk.turn

    def kills(work):
        for survived in itertools.count():
            turns = itertools.count()

            def mortal_turn(survived=survived, turns=turns):
                if next(turns) == survived:
                    raise Killed
                return turn()

            with rolled_back():
                with monkeypatch.context() as patch, suppress(Killed):
                    patch.setattr(bulk, "turn", mortal_turn)
                    work()
                    assert survived > 2, "it should have taken several turns"
                    return
                yield

    return kills


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def contents():
    """Without keys, clocks and pseudonyms, which differ between two clean runs too."""
    person, answer = "enrolment__annotator__external_id", ("rt_ms", "at_least_ms", "stated_correct", "position")
    tables = (
        Response.objects.values_list(person, "image__name", *answer, "imported_with__file_name"),
        Enrolment.objects.values_list("annotator__external_id", "standing", "gated", "answers", "right_answers"),
        Annotator.objects.values_list("external_id"),
        Image.objects.values_list("name"),
        ResponseChange.objects.values_list("response__image__name"),
        ResponseImport.objects.values_list("file_name"),
        Score.objects.values_list("score_set__source", "score_set__is_active", "image__name", "score"),
        DroppedAnswer.objects.values_list("rule"),
        Question.objects.values_list("image__name", "category__name", "source", "gold", "open_slots", "shuffle_key"),
        Study.objects.values_list("showable_images"),
        UnfinishedImport.objects.values_list("study"),
    )
    return [sorted(map(repr, table)) for table in tables]


def outcome_of(work):
    with rolled_back():
        work()
        return contents()


def test_a_killed_import_of_responses_never_shows_and_running_it_again_is_one_clean_run(file, after_each_kill):
    command("import_responses", "lab", file(FIRST))
    work = partial(command, "import_responses", "lab", file(SECOND), *CORRECTING)
    before, exported, after = contents(), command("export", "lab", "responses"), outcome_of(work)
    for _ in after_each_kill(work):
        assert outcome_of(work) == after
        assert command("export", "lab", "responses") == exported
        assert contents() == before


def test_a_killed_undoing_is_finished(file, after_each_kill):
    command("import_responses", "lab", file(FIRST))
    before = contents()
    command("import_responses", "lab", file(SECOND), *CORRECTING)
    after = contents()
    for _ in after_each_kill(partial(command, "undo_import", "lab", ResponseImport.objects.latest("pk").pk)):
        clear_up_killed_imports()
        assert contents() == (before if connection.vendor == "sqlite" else after)


def test_a_killed_import_of_scores_or_its_undoing_leaves_no_score_and_no_image(file, after_each_kill):
    command("import_scores", "lab", file("a,1\n"))
    before, work = contents(), partial(command, "import_scores", "lab", file("a,3\nb,2\nc,1\n"))
    for _ in after_each_kill(work):
        assert ScoreSet.objects.count() == 1
        clear_up_killed_imports()
        assert contents() == before
    work()
    after = contents()
    for _ in after_each_kill(partial(command, "undo_import", "lab", "--scores", ScoreSet.objects.active().pk)):
        clear_up_killed_imports()
        assert contents() == (before if connection.vendor == "sqlite" else after)


def test_a_killed_scoring_shows_no_set_and_the_next_clears_it_away(file, after_each_kill):
    from analysis.scores.score_sets import score_study

    command("import_responses", "lab", file(FIRST))
    work = partial(score_study, study := Study.objects.get(), "paper", min_answers=1)
    after = outcome_of(work)
    for _ in after_each_kill(work):
        assert not study.score_sets.exists()
        assert outcome_of(work) == after


def test_questions_and_quotas_that_a_killed_import_began_are_finished(tmp_path, after_each_kill, monkeypatch):
    monkeypatch.setattr("annotation.importing.questions.batches", partial(bulk.batches, size=20))
    study = Study.objects.create(slug="study", name="study")
    dataset = read_dataset(write_voc(tmp_path, simple_labels(16)))
    work = partial(import_images, study, dataset)
    after = outcome_of(work)
    for _ in after_each_kill(work):
        clear_up_killed_imports() if connection.vendor == "sqlite" else work()
        assert contents() == after
        audit(study)


@on_sqlite
def test_an_import_that_begins_between_a_readers_check_and_its_query_is_not_read(file, after_each_kill, monkeypatch):
    command("import_responses", "lab", file(FIRST))
    study, wait = Study.objects.get(), unfinished.wait_until_whole
    before = responses_frame(study)
    for _ in after_each_kill(partial(command, "import_responses", "lab", file(SECOND), *CORRECTING)):
        checks = iter([lambda study: None, wait])
        with monkeypatch.context() as patch:
            patch.setattr(unfinished, "wait_until_whole", lambda study, checks=checks: next(checks)(study))
            assert responses_frame(study).equals(before)


def test_a_preview_writes_nothing_and_says_what_the_import_then_does(file):
    rows = "".join(
        f"{who},i{n},{600 + n * step},{int(right or n % 2)}\n" for n in range(30) for who, step, right in PEOPLE
    )
    paths = [file(f"subject,image,rt_ms,correct\n{rows}")]
    statements = []
    with connection.execute_wrapper(lambda run, sql, *rest: statements.append(sql.split()[0]) or run(sql, *rest)):
        preview = import_result_files("lab", paths, {"gate": True}, store=False)
    assert set(statements) <= {"SELECT", "SAVEPOINT", "RELEASE"}
    assert import_result_files("lab", paths, {"gate": True}).lines == preview.lines
    assert "The gate trusts 1 of 2 people; --no-gate lifts it." in preview.lines
    assert Enrolment.objects.get(standing="trusted").annotator.external_id == "careful"


@on_sqlite
@pytest.mark.django_db(transaction=True)
def test_a_pause_lets_others_write_and_lasts_while_they_do(monkeypatch):
    study, events = Study.objects.create(slug="study", name="study"), []

    def sleep(seconds):
        events.append("pause")
        if len(events) < 4:
            with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as other, other:
                other.execute("UPDATE annotation_study SET revision = revision + 1")

    def work():
        for name in "ab":
            study.images.create(name=name)
            yield events.append(name)

    monkeypatch.setattr(bulk, "BUSY_SECONDS", 0)
    monkeypatch.setattr(bulk.time, "sleep", sleep)
    bulk.write_in_turns(work())
    assert events[:6] == ["a", "pause", "pause", "pause", "b", "pause"]


@on_sqlite
@pytest.mark.django_db(transaction=True)
def test_in_mid_import_people_answer_and_pages_wait_and_after_kill_9_the_study_is_as_it_was(file, admin_client):
    person = ApiAnnotator(make_study(images=16))
    command("import_responses", "lab", file(FIRST))
    admin_client.raise_request_exception = False
    page = partial(admin_client.get, "/api/v1/studies/lab/responses")
    before = page().json()
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "howhard.settings",
        "DATABASE_URL": f"sqlite:///{connection.settings_dict['NAME']}",
    }
    arguments = [sys.executable, "-c", PAUSED_IMPORT, "lab", file(SECOND), *map(str, CORRECTING)]
    with subprocess.Popen(arguments, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as importing:
        assert importing.stdout.readline() == b"half-way\n"
        assert person.answer().reply["answered"] == 1
        clear_up_killed_imports()
        assert (page().status_code, UnfinishedImport.objects.count()) == (503, 1)
        listed = admin_client.get("/").text
        assert "An import is under way" in listed and 'href="/studies/lab/imports/"' in listed, "the page that opens"
        assert file(SECOND).name not in admin_client.get("/studies/lab/imports/").text
        assert admin_client.get("/admin/annotation/response/").context["cl"].result_count == 1
        importing.kill()
    assert page().json() == before


def test_a_new_quota_reaches_every_question_even_after_a_kill(after_each_kill, monkeypatch):
    monkeypatch.setattr("annotation.importing.questions.batches", partial(bulk.batches, size=10))
    ApiAnnotator(study := make_study(images=16)).finish()
    work = partial(command, "options", study.slug, f"answers_per_question={study.answers_per_question + 2}")
    before, after = contents(), outcome_of(work)
    assert before != after
    for _ in after_each_kill(work):
        clear_up_killed_imports()
        assert contents() == (after if connection.vendor == "sqlite" else before)
        study.refresh_from_db()
        audit(study)


def test_an_erasure_takes_along_what_refers_to_the_persons_answers(file):
    command("import_responses", "lab", file(FIRST))
    command("import_responses", "lab", file(SECOND), "--replace", "--deadline-ms", 2000)
    command("score", "lab", "--method", "paper", "--min-answers", 1)
    assert DroppedAnswer.objects.exists() and ResponseChange.objects.exists()
    for person in Enrolment.objects.all():
        erase(person)
    assert not any(table.objects.exists() for table in (Response, ResponseChange, DroppedAnswer))
