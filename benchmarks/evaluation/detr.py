"""DETR's detections on the test quarter of the VOC 2012 photos: `python -m benchmarks.evaluation.detr FOLDER`.

FOLDER gets what `howhard evaluate` needs: the photos and labels in `voc/`, people's scores, a table of detections for
each size, and `unseen.model`, a predictor that learned from the other photos alone. A stopped run resumes.
"""

import argparse
import shutil
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from PIL import Image
from tqdm import tqdm
from transformers import AutoImageProcessor, DetrForObjectDetection

from benchmarks.predictor.voc import DATA, scored_photos
from predictor.training import train

DETECTOR = "facebook/detr-resnet-50"
SAME_NAME = "bicycle bird boat bottle bus car cat chair cow dog horse person sheep train"
VOC_NAME = {name: name for name in SAME_NAME.split()} | {
    "airplane": "aeroplane",
    "couch": "sofa",
    "dining table": "diningtable",
    "motorcycle": "motorbike",
    "potted plant": "pottedplant",
    "tv": "tvmonitor",
}
COLUMNS = ["image", "class", "confidence", "xmin", "ymin", "xmax", "ymax"]


def lay_out(folder: Path, cache: Path) -> None:
    """The bundled model knows all of these photos, so the predicted scores need a model of their own."""
    trained = train(scored_photos(), cache, options={"from_scratch": True})
    tested = {name: score for name, score, _, part in trained.predictions if part == "test"}
    for kind, suffix in (("JPEGImages", "jpg"), ("Annotations", "xml")):
        (folder / "voc" / kind).mkdir(parents=True, exist_ok=True)
        for name in tested:
            shutil.copyfile(DATA / "VOC2012" / kind / f"{name}.{suffix}", folder / "voc" / kind / f"{name}.{suffix}")
    pd.DataFrame(tested.items(), columns=["image", "score"]).to_csv(folder / "scores.csv", index=False)
    trained.model.save(folder / "unseen.model")


def detect(photo: Path, detector: Any, processor: Any) -> list[list[Any]]:
    image = Image.open(photo).convert("RGB")
    with torch.inference_mode():
        outputs = detector(**processor(images=image, return_tensors="pt"))
    (found,) = processor.post_process_object_detection(outputs, threshold=0, target_sizes=[image.size[::-1]])
    return [
        [photo.stem, VOC_NAME[name], confidence, *corners]
        for label, confidence, corners in zip(
            *(found[key].tolist() for key in ("labels", "scores", "boxes")), strict=True
        )
        if (name := detector.config.id2label[label]) in VOC_NAME
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sides", type=int, nargs="+", default=[480, 256], help="each photo's shorter side, in pixels")
    parser.add_argument("--cache", type=Path, help="of the predictor's features (default: in FOLDER)")
    given = parser.parse_args()
    if not (given.folder / "unseen.model").exists():
        lay_out(given.folder, given.cache or given.folder / "features")
    detector = DetrForObjectDetection.from_pretrained(DETECTOR).eval()
    for side in given.sides:
        if (table := given.folder / f"detr-{side}.csv").exists():
            continue
        processor = AutoImageProcessor.from_pretrained(
            DETECTOR, size={"shortest_edge": side, "longest_edge": side * 5 // 3}
        )
        photos = tqdm(sorted((given.folder / "voc" / "JPEGImages").iterdir()), desc=table.name)
        rows = [row for photo in photos for row in detect(photo, detector, processor)]
        pd.DataFrame(rows, columns=COLUMNS).round(4).to_csv(table, index=False)


if __name__ == "__main__":
    main()
