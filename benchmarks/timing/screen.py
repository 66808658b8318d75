"""A virtual X display whose pixels are read straight from the server's framebuffer."""

import mmap
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.timing.processes import RigError, running

WIDTH, HEIGHT = 1280, 1024
MARGIN = (40, HEIGHT // 2)  # a point where both pages are blank


class Screen:
    def __init__(self, name: str, framebuffer: mmap.mmap) -> None:
        self.name = name
        self._framebuffer = framebuffer
        header = struct.unpack_from(">25I", framebuffer)  # the XWD format: header, 12-byte colours, pixels
        self._start, self._row_bytes = header[0] + 12 * header[19], header[12]

    def pixel(self, x: int, y: int) -> tuple[int, int, int]:
        offset = self._start + y * self._row_bytes + 4 * x
        blue, green, red = self._framebuffer[offset : offset + 3]
        return red, green, blue


@contextmanager
def virtual_screen(folder: Path) -> Iterator[Screen]:
    command = ["Xvfb", "-displayfd", 1, "-screen", 0, f"{WIDTH}x{HEIGHT}x24", "-fbdir", folder, "-nolisten", "tcp"]
    with running([*command, "-nocursor", "-noreset"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        if not (number := server.stdout.readline().strip()):
            raise RigError("Xvfb did not start")
        with (folder / "Xvfb_screen0").open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as pixels:
            yield Screen(f":{number}", pixels)
