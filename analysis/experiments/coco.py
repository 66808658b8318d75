"""The boxes that localization found, as a COCO file."""

import json
from typing import Any

from analysis.experiments.models import Experiment


def as_coco(run: Experiment) -> dict[str, Any]:
    """A run's boxes as COCO, in the upright image's pixels. `file_name` is the path below the image folder."""
    found = json.loads(run.result)["found"]
    names = {item["image"] for item in found}
    rows = run.study.images.order_by("pk").values_list("pk", "name", "file_name", "width", "height")
    images = {
        name: {"id": pk, "file_name": file_name or name, "width": width, "height": height}
        for pk, name, file_name, width, height in rows
        if name in names
    }
    categories = {name: number for number, name in enumerate(sorted({item["class"] for item in found}), 1)}
    annotations = []
    for number, item in enumerate(found, 1):
        image, (left, top, right, bottom) = images[item["image"]], item["box"]
        sides = [image["width"], image["height"]] * 2
        box = [
            round(share * side, 1) for share, side in zip((left, top, right - left, bottom - top), sides, strict=True)
        ]
        ids = {"id": number, "image_id": image["id"], "category_id": categories[item["class"]]}
        annotations.append(ids | {"bbox": box, "area": round(box[2] * box[3], 1), "iscrowd": 0})
    return {
        "info": {"description": f"Model-labelled boxes, found from image labels alone by howhard: {run}"},
        "images": list(images.values()),
        "categories": [{"id": number, "name": name} for name, number in categories.items()],
        "annotations": annotations,
    }
