"""Labels that are recognised and not read, so that they can be named."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from annotation.datasets.layout import folder_of
from annotation.datasets.tree import Tree
from howhard.files.photos import suffix_of
from howhard.files.text import beginning

EXPORT = "export the labels as COCO, YOLO or PASCAL VOC"
_RESULTS = re.compile(r'\s*\[\s*\{(?=[^{]*"image_id")(?!.*"annotations").*"(score|category_id)"', re.DOTALL)
_READ = re.compile(r'\s*\{.*"(file_name|category_id|imagePath)"\s*:', re.DOTALL)  # whatever else a tool has added
_NUMBER = r"[ \t,]+-?[\d.]+"
_FORMATS = (
    ("CVAT's own format", (".xml",), r"<annotations>"),
    ("Label Studio's own format, or CreateML's", (".json",), r'\A\s*\[\s*\{.*"(annotations|annotation_id)"'),
    ("the format of VGG's image annotator", (".json", ".csv"), r'shape_attributes"?\s*[:,]'),
    ("Supervisely's format", (".json",), r'"classTitle"\s*:'),
    ("Cityscapes' format", (".json",), r'"imgHeight"\s*:'),
    ("Scalabel's format, as BDD100K has it", (".json",), r'"box2d"\s*:'),
    ("Datumaro's format", (".json",), r'"label_id"\s*:'),
    ("Labelbox's format", (".ndjson", ".json"), r'"data_row"\s*:'),
    ("SageMaker's format", (".manifest", ".jsonl"), r'"source-ref"\s*:'),
    ("KITTI's format", (".txt",), rf"(?m)^[A-Za-z_]+({_NUMBER}){{14,15}}\s*$"),
    ("DOTA's format", (".txt",), rf"(?m)^[\d.]+({_NUMBER}){{7}}[ \t]+[A-Za-z]"),
    ("TensorFlow's record format", (".tfrecord", ".record"), ""),
    ("Parquet", (".parquet",), ""),
)
_UNKNOWN = (
    "a format of boxes that is not known",
    (".json", ".jsonl", ".xml"),
    r'(?i)["<](b(nd|ounding)?_?box(es)?|boxes|x_?min|polygons?)("\s*:|>)',
)
_FILES_A_FOLDER, _MOST_FILES = 5, 100


def refusal_of(path: str) -> str:
    """Why one label file is not read; empty where its format is not recognised."""
    text = beginning(path)
    if suffix_of(path) == ".json" and _RESULTS.match(text):
        return "is a COCO results file, which holds a model's predictions; give the labels that people made"
    if _READ.match(text):
        return ""
    for name, suffixes, sign in _FORMATS:
        if suffix_of(path) in suffixes and re.search(sign, text, re.DOTALL):
            return f"is in {name}; {EXPORT}"
    return ""


def unread_labels(tree: Tree, or_unknown: bool = False) -> list[str]:
    """A line for each format, naming one of its files."""
    found: dict[str, str] = {}
    for suffix in dict.fromkeys(suffix for _, suffixes, _ in _FORMATS for suffix in suffixes):
        for file in islice(_sample(tree, suffix), _MOST_FILES):
            refusal, (name, suffixes, sign) = refusal_of(tree.where(file)), _UNKNOWN
            if not refusal and or_unknown and suffix in suffixes and re.search(sign, beginning(tree.where(file))):
                refusal = f"is in {name}; {EXPORT}"
            if refusal:
                found.setdefault(refusal, file)
    return [f"{file} {refusal}" for refusal, file in found.items()]


def _sample(tree: Tree, suffix: str) -> Iterator[str]:
    by_folder = defaultdict(list)
    for file in tree.files(suffix):
        by_folder[folder_of(file)].append(file)
    return (file for files in by_folder.values() for file in files[:_FILES_A_FOLDER])
