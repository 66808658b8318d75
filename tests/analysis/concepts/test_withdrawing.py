from analysis.concepts import editing, learning
from analysis.concepts.models import Kind, Origin, StoredDetector
from analysis.concepts.recording import NewClick, append_clicks, record_clicks
from analysis.concepts.searching import search
from analysis.concepts.withdrawing import hide_photos, show_photos, withdraw
from tests.support.clicks import emulated_clicks


def state_of(stream):
    stream.refresh_from_db()
    learning.catch_up(stream)
    detectors = [bytes(data) for data in StoredDetector.objects.order_by("pk").values_list("data", flat=True)]
    return detectors, stream.total, stream.emulated, dict(stream.queries.values_list("words", "clicks"))


def test_withdrawn_rows_leave_no_trace_even_in_a_worker_that_had_read_them(stream, monkeypatch):
    editing.add_concept(stream, "cat")
    record_clicks(stream, emulated_clicks(stream.study, 30))
    before, learn = state_of(stream), learning._learn
    log, rows = stream.imports.create(file_name="log.csv"), emulated_clicks(stream.study, 30, seed=1)
    rows += [rows[0]._replace(kind=Kind.IMPRESSION), NewClick("", rows[0].image_id, "cow")]
    append_clicks(stream, {row.key: row for row in rows}, Origin.IMPORT, log)
    assert state_of(stream)[0] != before[0] and stream.total == 61
    assert withdraw(stream, log.rows.all()) == 32
    assert state_of(stream) == before

    def overtaken(*arguments):
        monkeypatch.setattr(learning, "_learn", learn)
        withdraw(stream, log.rows.all())
        return learn(*arguments)

    append_clicks(stream, {row.key: row for row in rows}, Origin.IMPORT, log)
    monkeypatch.setattr(learning, "_learn", overtaken)
    learning.catch_up(stream)
    assert state_of(stream) == before


def test_a_photo_leaves_search_and_comes_back(stream):
    def found():
        return [each["image"] for each in search(stream, "cat", 24)["results"]]

    before = found()
    first = [stream.study.images.get(name=before[0]).pk]
    hide_photos(stream, first * 2)
    assert found() == before[1:]
    show_photos(stream, first)
    assert found() == before
