"""Telling a JPEG that lacks only its end marker from one that is cut short."""

import io
import re
import zlib

from PIL import Image

from howhard.files.strips import strips

_END = b"\xff\xd9"
_PROGRESSIVE_FRAME = b"\xff\xc2"
_SCAN = re.compile(rb"\xff\xda\0[\x08\x0a\x0c\x0e]([\x01-\x04])")


def completed(data: bytes) -> bytes | None:
    """The file with its end marker, or None where pixels are missing too.

    The decoder takes whatever follows a cut for pixels, so a picture is whole if two different endings leave it alike.
    """
    if data.endswith(bytes(32)):  # a download that stopped leaves its reserved room empty
        data = data.rstrip(b"\0")
    data = data.removesuffix(b"\xff")
    first, second = (data + _ending(filler) for filler in (b"\0", b"\xb7"))
    header = Image.open(io.BytesIO(first), formats=["JPEG"])
    if header.info.get("progressive") and not _has_every_scan(data, len(header.getbands())):
        return None
    return data + _END if _checksums(first) == _checksums(second) else None


def _checksums(data: bytes) -> list[int]:
    return [zlib.crc32(strip.tobytes()) for _, strip in strips(Image.open(io.BytesIO(data), formats=["JPEG"]))]


def _ending(filler: bytes) -> bytes:
    """With each restart marker, since the decoder skips to the next of them where a stretch of pixels ends."""
    return b"".join(filler * 64 + bytes([0xFF, marker]) for marker in range(0xD0, 0xD8)) + filler * 64 + _END


def _has_every_scan(data: bytes, channels: int) -> bool:
    """Whether all 64 coefficients of each channel were sent down to their last bit."""
    finished = 0
    for scan in _SCAN.finditer(data, data.rfind(_PROGRESSIVE_FRAME)):
        count = scan[1][0]
        first, last, bits = data[scan.end() + 2 * count :][:3].ljust(3, b"\1")
        finished += count * (last - first + 1) * (bits & 0xF == 0)
    return finished >= 64 * channels
