import csv
import io
import os
import re
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howhard.errors import HowhardError
from howhard.files import table_lines
from howhard.files.csv_export import csv_lines, undo_text_guard
from howhard.files.tables import read_header, read_table, stream_table

pytestmark = pytest.mark.database_free
COLUMNS = {"image": ("image", "id"), "score": ("score",)}
EXPECTED = [("000012", 3.25), ("2008_000008", -1.5)]


def read(path, data):
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return [(row.cells["image"], row.number("score")) for row in read_table(path, COLUMNS, numeric=["score"])]


@pytest.mark.parametrize(
    "data",
    [
        "000012,3.25\n2008_000008,-1.5",
        "image,score\r\n000012,3.25\r\n\r\n2008_000008,-1.5\r\n",
        "image,score\r000012,3.25\r2008_000008,-1.5\r",
        "\ufeffMy scores;;\n;;\n SCORE ;Note;Image\n3,25;x;000012\n-1,5;;2008_000008\n",
        "000012;3,25\n2008_000008;-1,5\n",
        'sep=,\nid,score\n000012,"3,25"\n2008_000008,"\N{MINUS SIGN}1,5"\n',
        "picture,hardness\n000012,3.25\n2008_000008,-1.5\n",
        "000012,3.25\n2008_000008,-1.5\nTotal,1.75\n",
        "000012 3.25\n2008_000008   -1.5\n",
        "image,score,\n000012,3.25,\nimage,score\n2008_000008,-15e-1,\n",
        "image\tscore\n000012\t3.25\n2008_000008\t-1.5\n".encode("utf-16"),
        "image\tscore\n000012\t3.25\n2008_000008\t-1.5\n".encode("utf-16-be"),
        "Pilot, March\n000012;3,25\n2008_000008;-1,5\n",
        "# Exported: 1 May, 2026\n000012,3.25\n2008_000008,-1.5\n",
        ",,\n,000012,3.25\n,2008_000008,-1.5\n,Total:,1.75\n",
        '"image"\t"score"\t"note"\n"000012"\t3.25\t"two\nlines"\n"2008_000008"\t-1.5\t"a\ttab"\n',
        "\ufeffimage,score\n000012,\uff13\uff0e25\n\ufeffimage,score\n2008_000008,-1.5\n\x1a",
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    assert read(tmp_path / "t.csv", data) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["café crème", "Müller"]),
        ("cp1251", ["кошка на окне", "большая собака", "красный зонтик"]),
        ("cp932", ["窓辺のねこ", "大きないぬ", "赤いかさ", "公園のベンチ"]),
    ],
)
def test_a_windows_code_page(tmp_path, encoding, names):
    text = "image;score\n" + "".join(f"{name};1\n" for name in names)
    assert read(tmp_path / "t.csv", text.encode(encoding)) == [(name, 1) for name in names]


@pytest.mark.parametrize("cell", ["1,234.5", "1.234,5", "1\N{NO-BREAK SPACE}234,5", "1'234.5"])
def test_thousands_that_leave_no_doubt(tmp_path, cell):
    assert read(tmp_path / "t.csv", f"a\t12\nb\t{cell}\n") == [("a", 12), ("b", 1234.5)]


def test_a_pipe():
    out, into = os.pipe()
    os.write(into, b"a,1\n")
    os.close(into)
    assert read_table(Path(f"/dev/fd/{out}"), COLUMNS)[0].cells == {"image": "a", "score": "1"}
    os.close(out)


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
        for row in sheet.iter_rows():
            for cell in row:
                cell.number_format = "000000" if cell.value == 12 else "General"
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize("header", [[["Pilot"], [], [None, "Image", "Score"]], []])
def test_a_workbook_with_notes_a_margin_and_an_id_that_is_a_formatted_number(tmp_path, header):
    rows = [*header, [None, 12, 3.25], [], [None, "2008_000008", "-1,5"], [None, "Total", 1.75]]
    assert read(tmp_path / "t.xlsx", workbook(notes=[["Read me"]], hidden=rows, data=rows)) == EXPECTED
    assert not header or read_header(tmp_path / "t.xlsx", ["image"]) == ["", "Image", "Score"]


def test_a_workbook_that_is_ambiguous_or_too_large_or_declares_entities(tmp_path, monkeypatch):
    rows = [["image", "score"], ["a", 1]]
    with pytest.raises(HowhardError, match="the sheets 'May' and 'June' could each be the table"):
        read(tmp_path / "t.xlsx", workbook(May=rows, June=rows))
    with zipfile.ZipFile(io.BytesIO(workbook(May=rows))) as old, zipfile.ZipFile(stream := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<worksheet ", b'<!DOCTYPE a [<!ENTITY e "x">]><worksheet '))
    with pytest.raises(HowhardError, match="damaged"):
        read(tmp_path / "t.xlsx", stream.getvalue())
    monkeypatch.setattr(table_lines, "MAX_BYTES", len(workbook(May=rows)) + 100)
    with pytest.raises(HowhardError, match="unpacks to over the limit"):
        read(tmp_path / "t.xlsx", workbook(May=rows))


def test_streaming_holds_little_of_a_long_file(tmp_path):
    (path := tmp_path / "t.csv").write_text(f"{'a' * 1000},1\n" * 20_000)
    tracemalloc.start()
    count = sum(1 for _ in stream_table(path, COLUMNS))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < path.stat().st_size / 4) == (20_000, True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("image,score\na,1\nb,hard\n", "t.csv, line 3: the score 'hard' is not a number"),
        ("a1,about 3\nb,2\n", "line 1: the score 'about 3' is not a number"),
        ("a,1\nb,1e999\n", "line 2: the score '1e999' is not a number"),
        ("image,score\na,3,25\n", "line 2: 3 cells where 2 are expected"),
        ("a;3.5\nb;1,234\n", "line 2: the score '1,234' has a comma and line 1 has a point"),
        ("a,1,2\nb,3,4\n", "found 3 columns, and no header that names image"),
        ("hardness,image\n1,2\n", "found 2 columns, and no header that names image"),
        ("image,score,score\na,1,2\n", "two columns are named 'score'"),
        ("\n\n", "holds no rows"),
        (b"PK\x03\x04rest", "not an .xlsx workbook"),
        (b"\xd0\xcf\x11\xe0rest", "old .xls workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\0", "not a text file"),
        ('image,score\n"a,1\nb,2\n', "line 2: a quotation mark opens a cell and none closes it"),
        ('image,score\n"a,1\n"b",2\n', "line 2: a quotation mark opens"),
        ("a\t12\nb\t1,000\n", "line 2: the score '1,000' may have decimals or thousands"),
        ("é1,1\né2,2\n".encode() + b"\xe93,3\n", "not a text file in utf-8"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(tmp_path, data, message):
    with pytest.raises(HowhardError, match=message):
        read(tmp_path / "t.csv", data)


ids = st.text('abé01_ ,;"=+-@', min_size=1, max_size=8).map(str.strip).filter(bool)
tables = st.lists(st.tuples(ids, st.floats(-1e6, 1e6)), min_size=1, max_size=6)


@given(tables, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_table_comes_back_as_written(tmp_path_factory, rows, separator, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("image", "score"), *rows])
    assert read(tmp_path_factory.getbasetemp() / "t.csv", text.getvalue().encode(encoding)) == rows


@given(tables)
def test_an_export_holds_no_formula_and_reads_back(tmp_path_factory, rows):
    text = "".join(csv_lines(["image", "score"], rows))
    assert not any(row[0].startswith(("=", "+", "-", "@")) for row in csv.reader(io.StringIO(text)))
    assert read(tmp_path_factory.getbasetemp() / "t.csv", text) == rows


@given(st.text("a;=+-@'\" \t\n,", max_size=8))
def test_no_cell_is_a_formula_where_a_spreadsheet_splits_on_semicolons_or_tabs(cell):
    text = "".join(csv_lines(["a", "b"], [["x", cell]]))
    assert not re.search(r'[;\t\n][ "]*[=+@-]', text)
    assert undo_text_guard(list(csv.reader(io.StringIO(text)))[1][1]) == cell


def test_a_line_break_in_an_exported_cell_starts_no_row():
    assert list(csv_lines(["a"], [["x\r=1+1"]])) == ["a\n", '"x\r=1+1"\n']


queries = st.text('ab ,;"', min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(queries, max_size=6), st.integers(0, 6), st.sampled_from(['"red car', '32" tv', '"a" b, "c"']))
def test_a_log_with_no_quoting_keeps_its_quotation_marks(tmp_path_factory, others, at, stray):
    rows = [(f"k/{n}+", query, str(n)) for n, query in enumerate([*others[:at], stray, *others[at:]])]
    (path := tmp_path_factory.getbasetemp() / "t.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    found = read_table(path, {name: [name] for name in ("image", "query", "count")}, numeric=["count"])
    assert [tuple(row.cells.values()) for row in found] == rows


def test_a_log_with_no_header_may_end_in_a_count_a_stray_mark_or_hold_a_quoted_line_break(tmp_path):
    def cells(text):
        (path := tmp_path / "t.tsv").write_text(text)
        columns = {name: [name] for name in ("image", "query", "count", "time")}
        return [list(row.cells.values()) for row in read_table(path, columns, ["count", "time"], trailing=["count"])]

    assert cells('a\t"red car\nb\tcat\n') == [["a", '"red car'], ["b", "cat"]]
    assert cells('a\t"red\ncar"\t1\nb\tcat\t2\n') == [["a", "red\ncar", "1"], ["b", "cat", "2"]]
    with pytest.raises(HowhardError, match="no header that names image"):
        cells("image\ttime\na\t1\n")


def test_stray_marks_far_down_a_log_join_no_rows(tmp_path):
    (path := tmp_path / "t.tsv").write_text(f"k\t{'q' * 1000}\t1\n" * 300 + 'a\t"red car\t2\nb\ttv 32"\t3\n')
    found = read_table(path, {name: [name] for name in ("image", "query", "count")})
    assert [row.cells["query"] for row in found[300:]] == ['"red car', 'tv 32"']


@given(st.binary(max_size=60) | st.text('a1.,;\t"\n\r# -\0é', max_size=40))
def test_any_bytes_give_rows_or_a_message(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "t.csv"
    try:
        assert all(isinstance(image, str) for image, _ in read(path, data))
    except HowhardError as error:
        assert str(error).startswith(str(path))
