"""The memory that huge photos take, alone and several at once: `python -m benchmarks.large_photos`.

The figure is the peak of the summed resident memory of the processes, read every 10 ms. Linux only.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from howhard.files import photos  # noqa: F401 - which lets Pillow write HEIC

COPIES = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from howhard.files.photos import display_copy
list(ThreadPoolExecutor(8).map(lambda file: display_copy(Path(file).read_bytes(), 1280), sys.argv[1:]))
"""
KINDS = {
    "transparent.png": ("RGBA", {"compress_level": 1}),
    "sixteen-bit.png": ("I;16", {"compress_level": 1}),
    "plain.jpg": ("RGB", {}),
    "progressive.jpg": ("RGB", {"progressive": True, "subsampling": 0}),
    "uncompressed.tif": ("RGB", {}),
    "lossy.webp": ("RGB", {"method": 0}),
    "photo.avif": ("RGB", {"speed": 10}),
    "phone.heic": ("RGB", {"enc_params": {"preset": "ultrafast"}}),
}


def write(path: Path, side: int) -> Path:
    mode, options = KINDS[path.name]
    ramp = Image.linear_gradient("L").resize((side, side), Image.Resampling.NEAREST)
    (Image.fromarray(np.asarray(ramp) * np.uint16(200)) if mode == "I;16" else ramp.convert(mode)).save(path, **options)
    return path


def measure(what: str, folder: Path, *commands: list[object]) -> None:
    environment = os.environ | {"HOWHARD_DATA_DIR": str(folder / "data"), "HOWHARD_THREADS": "4"}
    running = [
        subprocess.Popen([sys.executable, *map(str, command)], env=environment, cwd=folder, stdout=subprocess.DEVNULL)
        for command in commands
    ]
    peak = 0
    while living := [process for process in running if process.poll() is None]:
        with suppress(OSError):
            peak = max(peak, sum(int(Path(f"/proc/{each.pid}/statm").read_text().split()[1]) for each in living))
        time.sleep(0.01)
    if any(process.returncode for process in running):
        sys.exit(f"{what} failed")
    print(f"| {what} | {peak * os.sysconf('SC_PAGE_SIZE') / 1e6:,.0f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=10_000)
    parser.add_argument("--formats", action="store_true", help="instead, a display copy of each kind of file")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if given.formats:
            for kind in KINDS:
                measure(kind, folder, ["-c", COPIES, write(folder / kind, given.side)])
            return
        one = write(folder / "transparent.png", given.side)
        several = [folder / "set" / kind / f"{kind}{number}.png" for kind in ("cat", "dog") for number in range(2)]
        for file in several:
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(one, file)
        predict, copies = ["-m", "howhard", "predict"], ["-c", COPIES, *several]
        measure("`predict`, one photo", folder, [*predict, one])
        at_once = [*predict, *several], ["-m", "howhard", "import_images", "huge", folder / "set"], copies
        measure("`predict`, an import and display copies at once, each of four photos", folder, *at_once)


if __name__ == "__main__":
    main()
