"""A checksum at the end of cached bytes, so that damage inside them is noticed."""

import zlib

_BYTES = 4


def sealed(name: str, data: bytes) -> bytes:
    """The checksum covers `name` too, so that one entry cannot pass for another."""
    return data + zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(_BYTES)


def unsealed(name: str, stored: bytes) -> bytes | None:
    """What `sealed` was given, or None where it is damaged."""
    return data if sealed(name, data := stored[:-_BYTES]) == stored else None
