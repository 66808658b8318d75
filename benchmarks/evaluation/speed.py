"""`howhard evaluate` beside one plain pycocotools run, at COCO's size: `python -m benchmarks.evaluation.speed`."""

import json
import os
import subprocess
import sys
import tempfile
from multiprocessing import Process
from pathlib import Path

IMAGES, CLASSES, DETECTIONS_AN_IMAGE = 5000, 80, 100
PLAIN = """
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
labels = COCO("labels/labels.json")
evaluation = COCOeval(labels, labels.loadRes("results.json"), "bbox")
evaluation.evaluate()
evaluation.accumulate()
evaluation.summarize()
print(evaluation.stats[0])
"""


def write_files(folder: Path) -> None:
    from analysis.stats.box_matching import BOX
    from benchmarks.evaluation.invented import SIZE, invent

    objects, detections, scores = invent(IMAGES, CLASSES, DETECTIONS_AN_IMAGE)

    def entries(table, **more):
        ids = {"image_id": table["image"] + 1, "category_id": table["category"] + 1}
        columns = {**ids, "bbox": table[BOX].round(2).to_numpy().tolist(), **more}
        return table.assign(**columns)[list(columns)].to_dict("records")

    flags = {"iscrowd": objects["crowd"].astype(int), "area": objects["width"] * objects["height"]}
    labels = {
        "info": {},
        "images": [
            {"id": at + 1, "file_name": f"photo-{at}.jpg", "width": SIZE[0], "height": SIZE[1]} for at in range(IMAGES)
        ],
        "categories": [{"id": at + 1, "name": f"class {at}"} for at in range(CLASSES)],
        "annotations": entries(objects, id=objects.index + 1, **flags),
    }
    (folder / "labels").mkdir()
    (folder / "labels" / "labels.json").write_text(json.dumps(labels))
    (folder / "results.json").write_text(json.dumps(entries(detections, score=detections["confidence"].round(5))))
    (folder / "scores.csv").write_text("".join(f"photo-{at},{score}\n" for at, score in enumerate(scores)))
    print(f"{IMAGES:,} images, {len(objects):,} objects, {len(detections):,} detections")


def run(name: str, folder: Path, *arguments: str) -> tuple[float, str]:
    """The CPU seconds of a whole process, and what it printed."""
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True)
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{name} failed"
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{name}: {seconds:.1f} CPU s, {usage.ru_maxrss / 1024:,.0f} MB", flush=True)
    return seconds, printed


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        writer = Process(target=write_files, args=[folder])  # apart, or its memory would count in each child's peak
        writer.start()
        writer.join()
        command = [
            "-m",
            "howhard",
            "evaluate",
            "labels/labels.json",
            "results.json",
            "--scores",
            "scores.csv",
            "--json",
        ]
        ours, figures = run("howhard evaluate", folder, *command)
        theirs, printed = run("pycocotools", folder, "-c", PLAIN)
    print(f"ratio {ours / theirs:.2f}; AP {json.loads(figures)['overall']['ap']:.12f}, and {printed.split()[-1]}")


if __name__ == "__main__":
    main()
