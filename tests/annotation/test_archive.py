import io
import zipfile

import pytest

from annotation.datasets import archive
from howhard.errors import HowhardError

pytestmark = pytest.mark.database_free


def zip_of(*names):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as packed:
        for name in names:
            packed.writestr(name, b"0" * 1000)
    return stream


@pytest.mark.parametrize("name", ["../out.jpg", "/tmp/out.jpg", "a\\..\\..\\out.jpg"])
def test_a_path_that_leaves_the_folder_refuses_the_zip(tmp_path, name):
    with pytest.raises(HowhardError, match="reaches outside"):
        archive.unpack(zip_of("fine.jpg", name), "my.zip", tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 1), ("MAX_UNPACKED_BYTES", 1500)])
def test_limits_refuse_before_anything_is_written(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(archive, limit, value)
    with pytest.raises(HowhardError, match=r"my\.zip: .*over the limit"):
        archive.unpack(zip_of("a", "b"), "my.zip", tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_zip(tmp_path):
    with pytest.raises(HowhardError, match="not a zip file"):
        archive.unpack(io.BytesIO(b"words"), "my.zip", tmp_path)
