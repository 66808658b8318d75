"""Importing VOC 2012, beside merely parsing its annotations and decoding its photos, and again at ten times the size.

    python -m benchmarks.importing ../shared/data/VOC2012 [--repeats 3] [--times 10] [--copies FOLDER]

Each is timed as a whole process. An import goes into an empty SQLite database that has been migrated.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

MERELY = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree
from PIL import Image

folder, threads = Path(sys.argv[1]), int(sys.argv[2])
for file in (folder / "Annotations").iterdir():
    ElementTree.parse(file)
with ThreadPoolExecutor(threads) as pool:
    list(pool.map(lambda file: Image.open(file).load() and None, (folder / "JPEGImages").iterdir()))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("voc", type=Path)
    parser.add_argument("--repeats", type=int, default=3, help="at the original size; the median is shown")
    parser.add_argument("--times", type=int, default=10, help="the larger size; 1 leaves it out")
    parser.add_argument("--copies", type=Path, help="keep the larger data set here, for the next run")
    options = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        larger = options.copies or Path(scratch)
        if options.times > 1 and not (larger / "Annotations").exists():
            multiply(options.voc, larger, options.times)
        runs = [
            (merely(options.voc, 1), merely(options.voc, cores), importing(options.voc)) for _ in range(options.repeats)
        ]
        one, all_cores, ours = (Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*runs, strict=True))
        show("parse and decode, 1 thread", one)
        show(f"parse and decode, {cores} threads", all_cores)
        ratios = f"{ours.seconds / one.seconds:.2f} and {ours.seconds / all_cores.seconds:.2f} times those"
        show("import", ours, ratios)
        if options.times > 1:
            large = importing(larger)
            show(f"import of {options.times} copies", large, f"{large.seconds / ours.seconds:.1f} times that")


def multiply(source: Path, target: Path, times: int) -> None:
    """Each copy of a photo ends in other bytes, so that it is stored apart, and has to be found to be a copy."""
    for part in ("JPEGImages", "Annotations"):
        (target / part).mkdir(parents=True)
        for file in (source / part).iterdir():
            data = file.read_bytes()
            for copy in range(times):
                (target / part / f"{copy}_{file.name}").write_bytes(data + b"\n" * copy)


def merely(folder: Path, threads: int) -> Cost:
    return measure([sys.executable, "-c", MERELY, str(folder), str(threads)])


def importing(folder: Path) -> Cost:
    data = tempfile.mkdtemp()
    environment = os.environ | {"HOWHARD_DATA_DIR": data, "DATABASE_URL": ""}
    try:
        measure([sys.executable, "-m", "howhard", "migrate"], environment)
        return measure([sys.executable, "-m", "howhard", "import_images", "voc", str(folder)], environment)
    finally:
        shutil.rmtree(data)


def measure(command: list[str], environment: dict[str, str] | None = None) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[:4]} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def show(name: str, cost: Cost, remark: str = "") -> None:
    print(
        f"{name:28} {cost.seconds:6.1f} s {cost.cpu_seconds:6.1f} s of CPU {cost.peak_mb:5.0f} MB  {remark}", flush=True
    )


if __name__ == "__main__":
    main()
