"""Working through a picture a strip at a time, since each of Pillow's steps makes a copy of what it is given."""

from collections.abc import Iterator

from PIL import Image

STRIP_PIXELS = 1 << 20


def strips(photo: Image.Image, multiple: int = 1) -> Iterator[tuple[int, Image.Image]]:
    """Each strip's top row, which is a multiple of `multiple`, and its pixels."""
    rows = max(STRIP_PIXELS // (max(photo.width, 1) * multiple), 1) * multiple
    if rows >= photo.height:
        yield 0, photo
        return
    for top in range(0, photo.height, rows):
        yield top, photo.crop((0, top, photo.width, min(top + rows, photo.height)))
