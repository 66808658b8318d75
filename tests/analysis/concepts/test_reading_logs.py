import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.concepts.logs.options import LogOptions
from analysis.concepts.logs.reading import Log
from analysis.concepts.logs.summary import LogSummary
from howhard.errors import HowhardError

pytestmark = pytest.mark.database_free
PHOTOS = SimpleNamespace(candidates=lambda name: [name] if re.fullmatch(r"[a-d]|0\d+", name) else [])


def opened(tmp_path, text, **options):
    (path := tmp_path / "log.txt").write_text(text)
    return Log(path, PHOTOS, LogOptions(**options))


def clicks_of(log):
    return [click for _, click in log.clicks(*[range(len(log.marks.rows))] * 2)]


def read(tmp_path, text):
    clicks = clicks_of(opened(tmp_path, text))
    return [(each.image_id, each.query, each.clicks, each.time and str(each.time)) for each in clicks]


@pytest.mark.parametrize(
    "text",
    [
        "search_term,photo_id,clicked\ncat,a,1\ncat,b,0\n",
        "q;Bild;position;Is Click\ncat;a;1;WAHR\ncat;b;2;FALSCH\n",
        "query,image,clicked\ncat,a,yes\ncat,b,\n",
        "query,image,click\ncat,a,true\ncat,b,false\n",
        "query,image,user_clicked,is_mobile\ncat,a,1,0\ncat,b,0,1\n",
        "query,image,shown_at,clicked_at\ncat,a,2026-01-01,2026-01-01\ncat,b,2026-01-01,\n",
        "query,image,what\ncat,a,result_click\ncat,a,download\ncat,b,Impression\ncat,c,hover\ncat,,search\n",
        "query,image,type,event\ncat,a,photo,click\ncat,b,vector,view\n",
        "query,image,action\ncat,a,download\ncat,b,shown\n",
        "path,query,item_id,clicks,impressions\n/search,cat,a,1,\n/search,cat,b,0,1\n",
        '{"query": "cat", "image": "a"}\n\n{"query": "cat", "image": "b", "clicked": false}\n',
        '[{"query": "cat", "photo": {"id": "a"}, "clicked": true},\n {"query": "cat", "photo": {"id": "b"}}]',
        '{"user_query": "cat", "action_name": "click", "user": {"id": 1}, "x": {"object": {"object_id": "a"}}}\n'
        '{"user_query": "cat", "action_name": "impression", "x": {"object": {"object_id": "b"}}}\n',
        '{"query": "cat", "results": [{"id": "a", "clicked": true}, {"id": "b", "clicked": false}]}',
        '{"query": "cat", "results": ["a", "b"], "clicked": ["a"]}',
    ],
    ids=range(15),
)
def test_clicks_are_told_from_impressions_however_a_log_writes_them(tmp_path, text):
    found = sorted((each.image_id, each.query, each.kind, each.clicks) for each in clicks_of(opened(tmp_path, text)))
    assert found == [("a", "cat", "click", 1), ("b", "cat", "impression", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "AnonID\tQuery\tQueryTime\tItemRank\tClickURL\n1\tdog\t2026-01-31 14:00\n1\tcat\t2026-01-31 14:05:00\t1\ta\n",
        "uploaded_at,downloaded_at,click_position,image,query\n2020-01-01,2026-01-31 14:05,0,a,cat\n",
        "date,time,image,query\n2026-01-31,14:05,a,cat\n",
        "exported_at,query_time,seen,image,query\n2026-02-09,0.03,2026-01-31T14:05Z,a,cat\n",
        "image,query,ts\na,https://example.org/find?page=2&q=cat,1769868300\n",
    ],
    ids=range(5),
)
def test_the_time_is_found_beside_what_looks_like_one(tmp_path, text):
    [click] = clicks_of(opened(tmp_path, text))
    assert (click.image_id, click.query, click.kind, str(click.time)) == (
        "a",
        "cat",
        "click",
        "2026-01-31 14:05:00+00:00",
    )


def test_the_summary_accounts_for_every_row_and_column_and_options_overrule_the_guess(tmp_path):
    text = (
        f"id,image,query,hit,event\nNULL,a,cat,1,go\nNULL,b,cat,0,go\n1,c,?,1,go\n2,zz,cat,1,go\n3,d,{'x' * 201},1,go"
    )
    summary = LogSummary(opened(tmp_path, text, click_events=["Go"]), [])
    said = "\n".join([*summary.lines(), *summary.warnings])
    for part in ("Took 2 of 5 rows", "1 row with no query", "over 200", "'zz' on line 5", "not read the column 'hit'"):
        assert part in said
    plain = LogSummary(opened(tmp_path, text, named={"event": "none"}), [])
    assert "If 'hit' says which were clicked" in "".join(plain.warnings)
    log = opened(tmp_path, text, named={"clicked": "HIT", "event": "none"})
    assert [each.kind for each in clicks_of(log)] == ["click", "impression"]
    assert read(tmp_path, "a,keyword\nb,query\n") == [("a", "keyword", 1, None), ("b", "query", 1, None)]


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
        "1769868300000000",
        "46053,586805556",
        "31/Jan/2026:15:05:00 +0100",
        "Sat, 31 Jan 2026 14:05:00 GMT",
    ],
)
def test_times_are_read_as_logs_and_spreadsheets_write_them(tmp_path, time):
    for header in ("Timestamp", "converted_at"):
        assert read(tmp_path, f"{header};Query;Image\n{time};cat;007\n") == [
            ("007", "cat", 1, "2026-01-31 14:05:00+00:00")
        ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\tcat\t2\nb\tdog\tmany\n", "line 2: the count 'many' is not a number"),
        ("a\tcat\t2\nb\tdog\t1,200\n", "line 2: the count '1,200'"),
        ("a\tcat\t-1\n", "line 1: the count '-1'"),
        ("image,query,time\na,cat,01/02/2026\n", "line 2: '01/02/2026' may begin with the day or the month"),
        ("image,query,time\na,cat,noon\n", "line 2: the time 'noon'"),
        ("image,query,when\na,cat,2026-01-01\nb,cat,2026-01-02\nc,cat,noon\n", "line 4: the time 'noon'"),
        ("image,query\n", "holds no clicks"),
        ("image,query,clicked\na,cat,1\nb,cat,perhaps\n", "line 3: clicked is 'perhaps'"),
        ("image,query,event\na,cat,view\nb,cat,purchase\n", "say which are clicks with --click-events"),
        ("image,query,clicked,Clicked\na,cat,1,0\n", "two columns are named 'clicked'"),
        ("foto,suche,zeit,wer\na,cat,1,2\n", "give --image-column and --query-column"),
        ('{"image": "a", "query": "cat"}\n{"image": "b", "query": "cat"}\n{"ima', "line 3: the JSON is damaged"),
    ],
)
def test_a_bad_log_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(HowhardError, match=f"log.txt.*{cause}"):
        read(tmp_path, text)


@given(
    st.lists(st.tuples(st.from_regex(r"[a-z][a-z,;é'\" ]{0,12}[a-z]", fullmatch=True), st.integers(1, 999)), min_size=1)
)
def test_any_clickture_log_is_read_whole(tmp_path_factory, rows):
    text = "".join(f"{at:04}\t{query}\t{count}\n" for at, (query, count) in enumerate(rows))
    expected = [(f"{at:04}", " ".join(query.split()), count, None) for at, (query, count) in enumerate(rows)]
    assert sorted(read(tmp_path_factory.getbasetemp(), text)) == expected


def test_clicks_keep_the_names_and_the_order_that_earlier_releases_gave_them(tmp_path):
    """Or a log that was imported before an upgrade would be stored a second time."""
    rows = ["a,cat,1,2026-01-02T01:00+01:00", "b,cat,2,2026-01-01", "a,cat,3,2026-01-02", "c,cat,4,2026-01-02"]
    (path := tmp_path / "log.csv").write_text("\n".join(["image,query,count,time", *rows]))
    assert [(click.id, click.clicks) for click in clicks_of(Log(path, PHOTOS, LogOptions()))] == [
        ("2026-01-01T00:00:00+00:00 b 1", 2),
        ("2026-01-02T00:00:00+00:00 a 2", 3),
        ("2026-01-02T00:00:00+00:00 a 1", 1),
        ("2026-01-02T00:00:00+00:00 c 1", 4),
    ]
