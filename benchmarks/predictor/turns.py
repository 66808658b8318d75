"""Contenders take turns at the same JPEG files, each in its own process: `python -m benchmarks.predictor.turns`.

It sets both bundled models beside an older checkout (`--before FOLDER`) and OpenVINO (`--openvino`, which needs the
package openvino), on small photos and on 12-megapixel ones. Each is warm. The ratios are of CPU seconds, which
other work on the machine distorts less than it does the clock.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.predictor.voc import photo_files

ROOT = Path(__file__).resolve().parents[2]
CONTENDER = """
import json, sys, time, howhard
{setup}
for line in sys.stdin:
    cpu, clock = time.process_time(), time.perf_counter()
    assert howhard.predict(json.loads(line), device="cpu", {options})["score"].notna().all()
    print(time.process_time() - cpu, time.perf_counter() - clock, flush=True)
"""
IN_OPENVINO = "from benchmarks.predictor.in_openvino import take_over; take_over()"
PHONE_PHOTOS = 4


def as_from_a_phone(files: list[Path], path: Path) -> Path:
    """A mosaic, since one photo enlarged would lack the detail that takes the time to decode."""
    mosaic = Image.new("RGB", (4032, 3024))
    for place, file in enumerate(files[:16]):
        mosaic.paste(Image.open(file).resize((1008, 756)), (place % 4 * 1008, place // 4 * 756))
    mosaic.save(path, quality=95)
    return path


def turn(process: subprocess.Popen, files: list[Path]) -> np.ndarray:
    """CPU seconds and seconds a photo."""
    print(json.dumps(list(map(str, files))), file=process.stdin, flush=True)
    return np.array(process.stdout.readline().split(), float) / len(files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--before", type=Path, metavar="FOLDER")
    parser.add_argument("--openvino", action="store_true")
    parser.add_argument("--photos", type=int, default=40, help="a round; the fast model gets four times as many")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    files, count = photo_files(), given.photos
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        large = [as_from_a_phone(files[16 * at :], folder / f"{at}.jpg") for at in range(PHONE_PHOTOS)]
        megabytes, large = np.mean([file.stat().st_size for file in large]) / 1e6, large * (count // PHONE_PHOTOS // 2)

        def start(root: Path, setup: str = "", options: str = "") -> subprocess.Popen:
            command = [sys.executable, "-c", CONTENDER.format(setup=setup, options=options)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = subprocess.Popen(command, cwd=root, **pipes)
            return stack.enter_context(process)

        contenders = {"before": (start(given.before), files[:count])} if given.before else {}
        default, fast = start(ROOT), start(ROOT, options="quality='fast'")
        contenders |= {"default": (default, files[:count]), "fast": (fast, files[: 4 * count])}
        if given.openvino:
            contenders["default, in OpenVINO"] = start(ROOT, IN_OPENVINO), files[:count]
        contenders |= {"default, 12 megapixels": (default, large), "fast, 12 megapixels": (fast, large)}
        rounds = np.array([[turn(*each) for each in contenders.values()] for _ in range(1 + given.rounds)])[1:]

    print(f"| | CPU ms a photo | times the speed of {next(iter(contenders))} (range) | photos a second by the clock |")
    print("|---|---|---|---|")
    for name, (cpu, clock) in zip(contenders, rounds.transpose(1, 2, 0), strict=True):
        ratios = rounds[:, 0, 0] / cpu
        spread = f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
        print(f"| {name} | {1000 * np.median(cpu):.1f} | {spread} | {1 / np.median(clock):.1f} |")
    print(f"\nThe 12-megapixel files have {megabytes:.1f} MB each.")


if __name__ == "__main__":
    main()
