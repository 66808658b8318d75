"""Invented labels and detections, and what pycocotools itself makes of them."""

import io
import json
from contextlib import redirect_stdout

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

CLASSES = {4: "traffic cone", 7: "bench", 11: "pigeon"}
SIZE = (640, 480)


def invent(images=12, seed=0):
    """COCO labels and results. Ids are unordered and start at 0, and some files are named as other images' ids are."""
    random = np.random.default_rng(seed)
    ids = random.permutation(images).tolist()
    names = [f"{at:03}" if at % 2 else f"yard-{at}" for at in range(images)]
    coco = {
        "images": [
            {"id": key, "file_name": f"{name}.jpg", "width": SIZE[0], "height": SIZE[1]}
            for key, name in zip(ids, names, strict=True)
        ],
        "categories": [{"id": key, "name": name} for key, name in CLASSES.items()],
        "annotations": [],
    }
    results = []

    def any_box():
        return [*random.integers(120, 300, 2).tolist(), *random.integers(40, 160, 2).tolist()]

    def detect(image, category, box, confidence):
        results.append({"image_id": image, "category_id": category, "bbox": box, "score": round(confidence, 5)})

    for at, image in enumerate(ids):
        for _ in range(0 if at == 0 else random.integers(1, 5)):
            category, box = int(random.choice(list(CLASSES))), any_box()
            entry = {"id": len(coco["annotations"]), "image_id": image, "category_id": category, "bbox": box}
            coco["annotations"].append(entry | {"iscrowd": int(random.random() < 0.12)})
            for _ in range(0 if at == 1 else random.integers(1, 3)):
                detect(image, category, (box + random.integers(-7, 8, 4)).tolist(), random.uniform(0.3, 1))
        if at != 1:
            detect(image, int(random.choice(list(CLASSES))), any_box(), random.uniform(0, 0.8))
    return coco, results


def by_pycocotools(coco, results, images, category=None):
    """AP and AP50. An image that is listed twice goes in twice, under fresh ids."""
    labels = {"images": [], "categories": coco["categories"], "annotations": [], "info": {}}
    found = []
    for fresh, image in enumerate(sorted(images), 1):
        labels["images"].append({"id": fresh})
        for entry in (entry for entry in coco["annotations"] if entry["image_id"] == image):
            labels["annotations"].append(entry | {"id": len(labels["annotations"]) + 1, "image_id": fresh, "area": 9})
        found += [entry | {"image_id": fresh} for entry in results if entry["image_id"] == image]
    with redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = labels
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(found), "bbox")
        evaluation.params.catIds = [category] if category else evaluation.params.catIds
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[:2].tolist()


def write(path, content):
    """Text as it is, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def scores_table(coco):
    """Rising in the order of the images."""
    return "image,score\n" + "".join(f"{image['file_name']},{at}\n" for at, image in enumerate(coco["images"]))
