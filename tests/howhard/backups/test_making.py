import errno
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import default_storage
from django.db import connection

from analysis.predictors.models import StoredModel
from annotation.models import Response
from annotation.simulation.crowd import simulate
from howhard import storage
from howhard.backups import making
from howhard.errors import HowhardError
from tests.support.backups import members, rows_in
from tests.support.server import PATIENCE_SECONDS
from tests.support.studies import command, make_study

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def study():
    return make_study(images=16, practice_questions=0, qualifying_questions=3, questions_per_person=5)


def meanwhile(work):
    """On another connection, which the backup must not hold up."""

    def work_and_leave():
        work()
        connection.close()

    ThreadPoolExecutor(1).submit(work_and_leave).result(PATIENCE_SECONDS)


def test_all_tables_are_of_one_moment_while_answers_arrive(study, tmp_path):
    simulate(study, 1)
    before = Response.objects.count()

    def progress(step, done, total):
        if step == "Copying the tables" and done in (0, total // 2):
            meanwhile(lambda: simulate(study, 1))

    making.back_up(path := tmp_path / "live.zip", progress)
    assert Response.objects.count() > before == len(rows_in(path, "annotation.response")) > 0
    assert [person["answers"] for person in rows_in(path, "annotation.enrolment")] == [before]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_file_that_is_replaced_just_after_the_snapshot_is_not_lost(study, tmp_path, monkeypatch):
    scores = study.score_sets.create(method="imported")
    storage.store("models/old", b"old")
    StoredModel.objects.create(study=study, score_set=scores, file_name="models/old", card={}, predictions=[])
    tables_at = making.tables_at

    def replace():
        storage.store("models/new", b"new")
        StoredModel.objects.update(file_name="models/new")
        default_storage.delete("models/old")

    monkeypatch.setattr(making, "tables_at", lambda *given: meanwhile(replace) or tables_at(*given))
    making.back_up(path := tmp_path / "live.zip")
    (row,) = rows_in(path, "analysis.storedmodel")
    assert members(path)[f"files/{row['file_name']}"] == b"new"


@pytest.mark.database_free
def test_a_good_backup_is_never_replaced_by_a_worse_one(study, tmp_path, monkeypatch, settings):
    (folder := tmp_path / "backups").mkdir()
    storage.store("features/cached", b"can be made again")
    assert "studies: 1" in command("backup", folder)[0]
    (path,) = folder.iterdir()
    good = path.read_bytes()
    assert {name.split("/")[1] for name in members(path) if name.startswith("files/")} == {"originals"}

    def disk_fills(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(HowhardError, match="mistyped does not exist"):
        command("backup", f"{folder}/mistyped/")
    with pytest.raises(HowhardError, match="exists; choose another name"):
        command("backup", path)
    with monkeypatch.context() as patch, pytest.raises(HowhardError, match="was not written: No space"):
        patch.setattr(making.Writer, "add_file", disk_fills)
        command("backup", path, "--overwrite")
    assert list(folder.iterdir()) == [path]

    settings.MEDIA_ROOT = tmp_path / "the wrong folder"
    with pytest.raises(HowhardError, match=r"new\.zip is written, but storage lacked 16 of the files"):
        command("backup", path, "--overwrite")
    assert path.read_bytes() == good
    assert "storage lacked 16" in command("restore", "--check", path.with_suffix(".new.zip"))[1]
