"""What an import of responses keeps and says, and taking it back."""

import csv
import gc
import io
from types import GeneratorType

import pytest
from django.core.management import call_command

from annotation.collecting.erasure import erase
from annotation.collecting.revision import revision_of
from annotation.models import Annotator, Enrolment, Image, Response, ResponseChange, ResponseImport, Study
from howhard.errors import HowhardError
from tests.support.needs import shared
from tests.support.studies import command

pytestmark = pytest.mark.django_db
FIRST = "subject,image,rt_ms,correct\np,a,600,1\np,b,700,0\np,c,,0\n"
SECOND = "subject,image,rt_ms,correct,note\np,a,650,0,x\np,b,700,0,\np,c,,0,\np,d,800,1,\nq,e,900,1,\n"


@pytest.fixture
def load(tmp_path):
    def import_text(text, *options, study="study"):
        (tmp_path / "times.csv").write_text(text)
        return "".join(command("import_responses", study, tmp_path / "times.csv", *options))

    return import_text


def everything():
    people = [{**row, "revision": None} for row in Enrolment.objects.order_by("pk").values()]
    return people, *(list(model.objects.order_by("pk").values()) for model in (Response, Image, Annotator))


def undo(source):
    return command("undo_import", "study", source.pk)[0]


def export(study="study"):
    return command("export", study, "responses")[0]


def test_undoing_restores_what_was_changed_and_removes_what_was_added(load):
    load(FIRST)
    before = everything()
    out = load(SECOND, "--replace", "--gate", "--deadline-ms", 2000)
    first, second = ResponseImport.objects.order_by("pk")
    assert f"howhard undo_import study {second.pk}" in out
    assert "2 added, 2 changed" in command("undo_import", "study")[0]
    with pytest.raises(HowhardError, match="undo that one first"):
        undo(first)
    revision = revision_of(second.study)
    assert "removed 2 responses, and restored 2" in undo(second)
    assert everything() == before
    assert revision_of(second.study) > revision
    undo(first)
    assert not any(everything())
    with pytest.raises(HowhardError, match="has no import"):
        undo(first)


def test_an_import_that_changes_nothing_leaves_nothing_to_undo(load):
    load(FIRST)
    assert "undo_import" not in load(FIRST)
    assert ResponseImport.objects.count() == 1


def test_an_erased_persons_earlier_values_go_too(load):
    load(FIRST)
    load(SECOND, "--replace", "--gate")
    erase(Enrolment.objects.get(annotator__external_id="p"))
    assert not ResponseChange.objects.exists()
    assert "removed 1 response." in undo(ResponseImport.objects.latest("pk"))


def test_the_class_the_answer_and_further_columns_are_kept_and_exported_without_ids(load):
    out = load(
        "subject,PROLIFIC_PID,image,rt_ms,correct,response,target,offset,kind\n"
        "p,secret,a,600,1,f,cat,-0.5,=x\np,secret,b,700,0,j,dog,2,\np,secret,,9,,,,,\n"
    )
    assert "Took 2 of 3 rows.\nPassed over 1 row with no image.\n" in out
    assert "kept with each response: 'offset', 'kind'." in out
    assert Enrolment.objects.get().right_answers == 1
    names = ("class", "answer", "correct", "offset", "further_kind", "kind")
    load(export(), study="copy")
    for text in (export(), export("copy")):
        rows = [[row[name] for name in names] for row in csv.DictReader(io.StringIO(text))]
        assert rows == [["cat", "f", "1", "-0.5", "'=x", "main"], ["dog", "j", "0", "2", "", "main"]]
        assert "secret" not in text


def test_progress_counts_imported_answers(load, admin_client):
    load(FIRST)
    assert "Trusted answers: 3 imported\n" in command("report", "study")[0]
    assert "<dt>Imported answers</dt><dd>3<" in admin_client.get("/studies/study/").text


def test_an_export_into_a_closed_pipe_lets_go_of_its_cursor_before_the_connection_closes(load):
    class ClosedAfterALine(io.StringIO):
        def write(self, text):
            if self.tell():
                raise BrokenPipeError
            return super().write(text)

    load(FIRST)
    with pytest.raises(BrokenPipeError) as caught:
        call_command("export", "study", "responses", stdout=ClosedAfterALine())
    reading = [each for each in gc.get_objects() if type(each) is GeneratorType and each.__name__ == "cursor_iter"]
    assert caught.value.__traceback__
    assert not any(each.gi_frame for each in reading)


def test_an_empty_study_takes_simulated_answers_and_is_then_simulated(load):
    simulated = "subject,image,rt_ms,simulated\nz,a,512,1\n"
    assert "marked as simulated" in load(simulated)
    assert Study.objects.get().simulated
    with pytest.raises(HowhardError, match="never mix"):
        load(FIRST)
    undo(ResponseImport.objects.get())
    load(FIRST)
    with pytest.raises(HowhardError, match="line 2: this answer is simulated"):
        load(simulated)


@pytest.mark.parametrize(
    ("case", "count", "total"),
    [
        *((case, 6, 4611) for case in ("event-rows", "html-trials", "file-a-person/data")),
        *((case, 6, 3674) for case in ("timeout-as-time", "no-answer-code")),
        *((case, 3, 2250) for case in ("wrong-column", "practice-rows", "quoted-ids", "json-results")),
        *((case, 3, 2250) for case in ("unscored", "image-header")),
    ],
)
def test_the_shared_cases(case, count, total):
    command("import_responses", "study", shared(f"cases/responses/{case}"))
    assert Response.objects.count() == count
    timed = Response.objects.graded().exclude(rt_ms=None).values_list("rt_ms", "correct", "image__name")
    times, marks, images = zip(*timed, strict=True)
    assert (sum(times), set(marks), {name[-2:] for name in images}) == (total, {True}, {"s1", "s2", "s3"})
