"""The one decoder. Annotators' copies, training and prediction all use it, so the model sees what people saw."""

import hashlib
import io
import os
import unicodedata
from collections.abc import Container, Iterator
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from howhard.errors import HowhardError

pillow_heif.register_heif_opener()

SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".heic", ".heif"})
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "HEIF")
MAX_PIXELS = 250_000_000  # above a 200-megapixel phone camera
Image.MAX_IMAGE_PIXELS = None  # _open applies our limit, with our message

_SRGB = ImageCms.createProfile("sRGB")
_QUARTER_TURNS = (5, 6, 7, 8)


class DamagedPhoto(HowhardError):
    """A file that cannot be decoded. The message gives the cause; the caller knows the file's name."""


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def find_photos(folder: Path) -> Iterator[Path]:
    return find_files(folder, SUFFIXES)


def find_files(folder: Path, suffixes: Container[str]) -> Iterator[Path]:
    """The files below `folder`, in a stable order, without hidden ones such as the `._` companions of macOS."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        for name in sorted(names):
            if not name.startswith(".") and (path := Path(parent, name)).suffix.lower() in suffixes:
                yield path


def image_id(path: Path, folder: Path) -> str:
    """An image's id: its path below the image folder, without the extension, and with accents in one spelling."""
    return unicodedata.normalize("NFC", path.relative_to(folder).with_suffix("").as_posix())


def decode(data: bytes, at_least: int | None = None) -> Image.Image:
    """Upright sRGB pixels with no metadata.

    With `at_least`, a large JPEG is decoded at a reduced size whose sides are no shorter than that.
    """
    return _load(_open(data), at_least)


def measure(data: bytes) -> tuple[int, int]:
    """The upright width and height, after checking that the whole file decodes."""
    photo = _open(data)
    width, height = photo.size
    try:
        turned = photo.format != "TIFF" and photo.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
    except (OSError, SyntaxError, ValueError) as error:
        raise DamagedPhoto(f"the file is damaged ({error})") from error
    _load(photo, at_least=1)
    return (height, width) if turned else (width, height)


def as_seen(photo: Image.Image) -> Image.Image:
    """The pixels that a browser would show for an opened image."""
    profile = photo.info.get("icc_profile")
    photo = _to_eight_bits(ImageOps.exif_transpose(photo))
    if photo.has_transparency_data:
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    if photo.mode not in ("RGB", "CMYK", "L", "LAB"):
        photo = photo.convert("RGB")
    photo = _to_srgb(photo, profile)
    photo.info = {}
    return photo


def display_copy(data: bytes, longest_side: int, quality: int = 92) -> bytes:
    """A JPEG no larger than `longest_side`, with no metadata."""
    photo = decode(data, at_least=longest_side)
    photo.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    copy = io.BytesIO()
    photo.save(copy, "JPEG", quality=quality, subsampling=0)
    return copy.getvalue()


def _open(data: bytes) -> Image.Image:
    try:
        photo = Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError as error:
        raise DamagedPhoto("the file is not a JPEG, PNG, WebP, TIFF, BMP or HEIC picture") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise DamagedPhoto(f"the file is damaged ({error})") from error
    if photo.width * photo.height > MAX_PIXELS:
        raise DamagedPhoto(f"{photo.width} x {photo.height} pixels is over the limit of {MAX_PIXELS:,}")
    return photo


def _load(photo: Image.Image, at_least: int | None) -> Image.Image:
    try:
        if at_least:
            photo.draft(None, (at_least, at_least))
        photo.load()
        return as_seen(photo)
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise DamagedPhoto(f"the file is damaged ({error})") from error


def _to_eight_bits(photo: Image.Image) -> Image.Image:
    # Pillow's own conversion clips instead of scaling, which turns a 16-bit picture white.
    if not photo.mode.startswith(("I", "F")):
        return photo
    levels = np.nan_to_num(np.asarray(photo, dtype=np.float32))
    white = 65535 if photo.mode.startswith("I;16") or levels.max() > 255 else 255 if levels.max() > 1 else 1
    return Image.fromarray((levels * (255 / white)).round().clip(0, 255).astype(np.uint8))


def _to_srgb(photo: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        try:
            return ImageCms.profileToProfile(photo, io.BytesIO(profile), _SRGB, outputMode="RGB") or photo
        except ImageCms.PyCMSError:
            pass  # browsers also ignore a profile that is broken or does not fit the pixels
    return photo.convert("RGB")
