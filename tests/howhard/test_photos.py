import contextlib
import io
import re
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from howhard.errors import HowhardError
from howhard.files import photos
from howhard.files.atomic import replacing
from tests.support.datasets import encoded
from tests.support.needs import shared

pytestmark = pytest.mark.database_free
UPRIGHT = Image.merge(
    "RGB", [Image.linear_gradient("L"), Image.radial_gradient("L"), Image.linear_gradient("L").rotate(90)]
).resize((120, 80))


def on_its_side(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(UPRIGHT.transpose(Image.Transpose.ROTATE_90), kind, exif=exif.tobytes())


def with_profile(kind):
    """Red and blue change places in the pixels, and the profile says so."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    return encoded(Image.merge("RGB", UPRIGHT.split()[::-1]), kind, icc_profile=swapped)


def distance(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


@pytest.mark.parametrize(
    "data",
    [
        *(pytest.param(encoded(UPRIGHT, kind), id=kind) for kind in photos.FORMATS),
        *(
            pytest.param(on_its_side(kind), id=f"turned {kind}")
            for kind in ("JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF")
        ),
        pytest.param(encoded(UPRIGHT.convert("CMYK")), id="CMYK"),
        pytest.param(encoded(UPRIGHT.quantize(), "PNG"), id="palette"),
        pytest.param(encoded(UPRIGHT, icc_profile=b"broken"), id="broken profile"),
        pytest.param(encoded(UPRIGHT, exif=b"Exif\0\0broken"), id="broken EXIF"),
        pytest.param(encoded(UPRIGHT, "WEBP", exif=b"Exif\0\0broken"), id="broken EXIF in WebP"),
        pytest.param(encoded(UPRIGHT, "MPO", save_all=True, append_images=[UPRIGHT.rotate(90)]), id="a phone's MPO"),
        pytest.param(encoded(UPRIGHT.convert("CMYK"), "TIFF", compression="tiff_lzw"), id="CMYK TIFF"),
        pytest.param(encoded(UPRIGHT.convert("RGBA"), "PNG"), id="opaque alpha"),
        *(
            pytest.param(with_profile(kind), id=f"profile in {kind}")
            for kind in ("JPEG", "PNG", "WEBP", "TIFF", "HEIF")
        ),
    ],
)
def test_every_kind_of_file_gives_the_same_upright_picture(data):
    assert photos.measure(data) == (120, 80)
    assert distance(photos.decode(data), UPRIGHT) < 5
    copy = Image.open(io.BytesIO(photos.display_copy(data, 60)))
    assert (copy.size, dict(copy.getexif())) == ((60, 40), {})


@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_is_applied_as_pillow_does_it(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(UPRIGHT, "PNG", exif=exif)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    assert (photos.examine(data), distance(photos.decode(data), expected)) == ((expected.size, orientation), 0)


def test_a_copy_carries_nothing_of_the_original():
    exif = Image.Exif()
    exif[0x010E] = "a cat"
    assert b"a cat" not in photos.display_copy(encoded(UPRIGHT, exif=exif, comment="a cat", xmp=b"a cat"), 500)


def test_only_a_plain_jpeg_that_is_small_enough_is_shown_as_it_is():
    plain, exif = encoded(UPRIGHT), Image.Exif()
    exif[0x010E] = "a cat"
    for data in (plain, encoded(UPRIGHT, progressive=True), encoded(UPRIGHT.convert("L"))):
        assert photos.is_fit_to_show(data, 120) and not photos.is_fit_to_show(data, 119)
    others = [encoded(UPRIGHT, **{name: value}) for name, value in {"exif": exif, "comment": "a", "xmp": b"a"}.items()]
    others += [encoded(UPRIGHT, icc_profile=b"a"), encoded(UPRIGHT.convert("CMYK")), encoded(UPRIGHT, "PNG")]
    others += [plain + b"a cat", plain + plain, plain[:-2], plain[:-2] + b"\xff\xfe\x00\x05cat\xff\xd9"]
    assert not any(photos.is_fit_to_show(data, 120) for data in others)


SMALL = {kind: on_its_side(kind) for kind in ("JPEG", "PNG", "WEBP", "TIFF", "BMP")}


@given(st.sampled_from(sorted(SMALL)), st.dictionaries(st.integers(0, 300), st.integers(0, 255), max_size=3))
def test_a_file_with_any_bytes_changed_decodes_at_its_measured_size_or_is_called_damaged(kind, changes):
    data = bytes(changes.get(at, byte) for at, byte in enumerate(SMALL[kind]))
    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(photos.DamagedPhoto):
        patch.setattr(photos, "MAX_PIXELS", 100_000)
        assert photos.measure(data) == photos.decode(data).size


def test_the_shared_photos():
    folder = shared("cases/photos")
    files = {photos.image_id(path, folder): path.read_bytes() for path in photos.find_photos(folder)}
    with pytest.raises(photos.DamagedPhoto):
        photos.measure(files.pop("cut-short"))
    for name, data in files.items():
        assert distance(photos.decode(data), photos.decode(files["grey-8bit" if "grey" in name else "upright"])) < 3
    assert len(files) == 6


def test_sixteen_bits_are_scaled_not_clipped():
    grey = UPRIGHT.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert distance(photos.decode(encoded(deep, "PNG")), grey.convert("RGB")) == 0


@pytest.mark.parametrize(
    ("top", "low", "kind"),
    [(top, 0, np.uint16) for top in (255, 1023, 4095, 16383)]
    + [(top, 0, np.float32) for top in (0.01, 1, 3.5, 255, 4095, 1e6)]
    + [(1, -1, np.float32), (3000, -1000, np.int32), (1 << 24, 0, np.int32)],
)
def test_deep_pixels_are_scaled_by_the_range_that_they_use(top, low, kind):
    grey = Image.linear_gradient("L")
    deep = Image.fromarray((np.asarray(grey) / 255 * (top - low) + low).astype(kind))
    assert distance(photos.decode(encoded(deep, "TIFF")), grey.convert("RGB")) < 1


def test_a_dark_picture_that_was_widened_to_sixteen_bits_stays_dark():
    dark = np.asarray(Image.linear_gradient("L")) // 8
    assert photos.decode(encoded(Image.fromarray(dark.astype(np.uint16) * 257), "PNG")).getextrema()[0] == (0, 31)


def png_of_deep_colour(levels):
    height, width, channels = levels.shape
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 16, 2 if channels == 3 else 6, 0, 0, 0),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in levels)),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize("top", [1023, 4095, 65535])
def test_colour_in_the_low_bits_of_sixteen(mode, top):
    levels = (np.asarray(UPRIGHT.convert(mode)) / 255 * top).round()
    assert distance(photos.decode(png_of_deep_colour(levels)), UPRIGHT) < 1


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def test_a_jpeg_may_lack_its_end_marker_and_nothing_else(options):
    whole = encoded(UPRIGHT, **options)
    for data in (whole[:-2], whole[:-1], whole[:-2] + bytes(100)):
        assert distance(photos.decode(data), photos.decode(whole)) == 0
        assert photos.measure(data) == (120, 80)
    before_markers = [found.start() for found in re.finditer(rb"\xff[\xd0-\xd7\xda\xc4]", whole)]
    for end in (*before_markers, len(whole) - 40, len(whole) * 3 // 4):
        with pytest.raises(photos.DamagedPhoto):
            photos.decode(whole[:end])


def test_a_png_with_megabytes_of_compressed_metadata():
    (text := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", "<li>ancestor</li>" * 200_000, zip=True)
    assert distance(photos.decode(encoded(UPRIGHT, "PNG", pnginfo=text)), UPRIGHT) == 0


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "AVIF"])
def test_the_orientation_that_was_applied_is_told_so_that_boxes_can_follow(kind):
    assert photos.examine(on_its_side(kind)) == ((120, 80), 6)


def test_pictures_that_are_left_out_of_a_folder_are_named(tmp_path):
    for name in ("a.jpg_large", "b.psd", "c.txt"):
        (tmp_path / name).write_bytes(encoded(UPRIGHT))
    with pytest.raises(HowhardError, match=r"holds no JPEG.*\.jpg_large, \.psd files are not read \(2"):
        photos.photos_below(tmp_path, print)
    (tmp_path / "d.avif").touch()
    said = []
    assert list(photos.photos_below(tmp_path, said.append)) == [tmp_path / "d.avif"]
    assert "not read (2, such as a.jpg_large)" in said[0]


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


def test_links_to_folders_are_followed_and_loops_are_not(tmp_path):
    for folder in ("set", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "elsewhere" / "a.jpg").touch()
    (tmp_path / "set" / "images").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set" / "up").symlink_to(tmp_path)
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "set")
    assert list(photos.walk(tmp_path / "set")) == ["images/a.jpg"]


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    (path := tmp_path / "model").write_bytes(b"old")
    with pytest.raises(OSError, match="full"), replacing(path) as stream:
        stream.write(b"half")
        raise OSError("full")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
