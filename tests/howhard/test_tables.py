import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howhard.errors import HowhardError
from howhard.files.csv_export import csv_lines
from howhard.files.tables import read_table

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
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    assert read(tmp_path / "t.csv", data) == EXPECTED


def test_a_windows_code_page(tmp_path):
    assert read(tmp_path / "t.csv", "image;score\ncafé crème;1\nMüller;2\n".encode("cp1252"))[0][0] == "café crème"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("image,score\na,1\nb,hard\n", "t.csv, line 3: the score 'hard' is not a number"),
        ("a1,about 3\nb,2\n", "line 1: the score 'about 3' is not a number"),
        ("a,1\nb,1e999\n", "line 2: the score '1e999' is not a number"),
        ("image,score\na,3,25\n", "line 2: 3 cells where 2 are expected"),
        ("a;3.5\nb;1,234\n", "line 2: the score '1,234' has a comma and line 1 has a point"),
        ("a,1,2\nb,3,4\n", "found 3 columns, and no header that names image"),
        ("image,score,score\na,1,2\n", "two columns are named 'score'"),
        ("\n\n", "holds no rows"),
        (b"PK\x03\x04rest", "workbook"),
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
