import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from howhard.files import photos
from howhard.files.atomic import replacing
from tests.support.datasets import encoded

pytestmark = pytest.mark.database_free
UPRIGHT = Image.merge(
    "RGB", [Image.linear_gradient("L"), Image.radial_gradient("L"), Image.linear_gradient("L").rotate(90)]
).resize((120, 80))


def on_its_side(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(UPRIGHT.transpose(Image.Transpose.ROTATE_90), kind, exif=exif)


def distance(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


@pytest.mark.parametrize(
    "data",
    [
        *(pytest.param(encoded(UPRIGHT, kind), id=kind) for kind in photos.FORMATS),
        *(pytest.param(on_its_side(kind), id=f"turned {kind}") for kind in ("JPEG", "PNG", "WEBP", "TIFF")),
        pytest.param(encoded(UPRIGHT.convert("CMYK")), id="CMYK"),
        pytest.param(encoded(UPRIGHT.quantize(), "PNG"), id="palette"),
        pytest.param(encoded(UPRIGHT, icc_profile=b"broken"), id="broken profile"),
    ],
)
def test_every_kind_of_file_gives_the_same_upright_picture(data):
    assert photos.measure(data) == (120, 80)
    assert distance(photos.decode(data), UPRIGHT) < 5
    copy = Image.open(io.BytesIO(photos.display_copy(data, 60)))
    assert (copy.size, dict(copy.getexif())) == ((60, 40), {})


def test_sixteen_bits_are_scaled_not_clipped():
    grey = UPRIGHT.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert distance(photos.decode(encoded(deep, "PNG")), grey.convert("RGB")) == 0


def test_transparency_shows_white():
    assert photos.decode(encoded(Image.new("RGBA", (4, 4), (9, 9, 9, 0)), "PNG")).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("data", [b"", b"words", encoded(UPRIGHT)[:900], encoded(UPRIGHT, "PNG")[:900]], ids=len)
def test_a_damaged_file_is_called_so(data):
    with pytest.raises(photos.DamagedPhoto):
        photos.measure(data)


def test_too_many_pixels_are_refused_from_the_header():
    png = encoded(UPRIGHT, "PNG")
    header = b"IHDR" + struct.pack(">II", 50_000, 50_000) + png[24:29]
    with pytest.raises(photos.DamagedPhoto, match="over the limit"):
        photos.decode(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def test_hidden_files_are_not_photos(tmp_path):
    for name in ("b.JPG", "._b.JPG", "notes.txt", "sub/a é.webp", "__MACOSX/c.jpg", ".cache/d.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [photos.image_id(path, tmp_path) for path in photos.find_photos(tmp_path)] == ["b", "sub/a é"]


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    (path := tmp_path / "model").write_bytes(b"old")
    with pytest.raises(OSError, match="full"), replacing(path) as stream:
        stream.write(b"half")
        raise OSError("full")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
