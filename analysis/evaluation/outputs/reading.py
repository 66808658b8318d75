"""Telling the form of a model's predictions from its files."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from analysis.evaluation.outputs.json_files import read_json
from analysis.evaluation.outputs.records import A_TABLE, Output
from analysis.evaluation.outputs.tables import read_table
from analysis.evaluation.outputs.words import read_lines_of_class, read_lines_of_image
from annotation.datasets.archive import unpack
from annotation.datasets.yolo_names import is_names_file
from howhard.errors import HowhardError
from howhard.files.photos import suffix_of, walk
from howhard.files.text import beginning
from howhard.progress import Progress, silent

_JSON, _TABLES = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv", ".xlsx", ".xlsm", ".xls")
_NOT_OPENED = (".pkl", ".pickle", ".pt", ".pth", ".npy", ".npz", ".parquet", ".mat", ".gz", ".xml")
_OF_A_CLASS = re.compile(r"(?:^|_)det_[^_]+_(.+)")
_OF_A_RUN = re.compile(r"predictions|(.*[._])?bbox|coco_instances_results")  # Ultralytics, MMDetection, Detectron2
Knows = Callable[[str], bool]


def read_output(path: Path, is_image: Knows, is_class: Knows, progress: Progress = silent) -> Output:
    """`path` is a file, a folder or a zip. The callables say whether a name is one of the labels'."""
    if not path.exists():
        raise HowhardError(f"{path}: no such file or folder")
    output = Output(path)
    if path.is_dir():
        _read_folder(path, output, is_image, is_class, progress)
    elif path.suffix.lower() == ".zip":
        with tempfile.TemporaryDirectory(prefix="howhard-") as folder, path.open("rb") as source:
            if damaged := unpack(source, str(path), Path(folder), progress):
                raise HowhardError(damaged[0])
            try:
                _read_folder(Path(folder), output, is_image, is_class, progress)
            except HowhardError as error:
                raise HowhardError(str(error).replace(folder, str(path))) from error
    else:
        progress(f"Reading {path.name}", 0, 1)
        _read_file(path, output, is_class, path.stem if is_image(path.stem) else "")
    if not output.images:
        raise HowhardError(f"{path}: it holds no detections, and no predicted classes")
    return output


def _read_file(path: Path, output: Output, is_class: Knows, image: str) -> None:
    suffix = path.suffix.lower()
    if suffix in _NOT_OPENED:
        raise HowhardError(f"{path}: howhard does not open {suffix} files; write COCO's results as JSON, or {A_TABLE}")
    if suffix in _JSON or (suffix not in _TABLES and path.is_file() and beginning(path).lstrip()[:1] in ("[", "{")):
        read_json(path, output, image)
    elif suffix == ".txt" and image:
        read_lines_of_image(path, output)
    elif suffix == ".txt" and (category := _class_of(path.stem, is_class)):
        read_lines_of_class(path, output, category)
    else:
        read_table(path, output, is_class, image)


def _read_folder(folder: Path, output: Output, is_image: Knows, is_class: Knows, progress: Progress) -> None:
    """A tool's folder also holds logs and pictures, and may hold the same predictions in two forms."""
    files = [folder / name for name in walk(folder) if suffix_of(name) in (*_JSON, *_TABLES, ".txt")]
    of_a_run = [file for file in files if file.suffix == ".json" and _OF_A_RUN.fullmatch(file.stem)]
    kinds = defaultdict(list)
    for file in files:
        if not (is_names_file(file.name) or file.stem.lower().startswith(("readme", "license"))) or is_image(file.stem):
            kinds[file.parent, file.suffix.lower()].append(file)
    of_images = {key: found for key, found in kinds.items() if any(is_image(file.stem) for file in found)}
    of_classes = [file for file in files if file.suffix.lower() == ".txt" and _class_of(file.stem, is_class)]
    if len(of_a_run) == 1:
        chosen, are_of_images = of_a_run, False
    elif of_images:
        suffix = max(of_images, key=lambda key: len(of_images[key]))[1]
        chosen, are_of_images = [file for key, found in of_images.items() if key[1] == suffix for file in found], True
    else:
        chosen, are_of_images = of_classes or [file for found in kinds.values() for file in found], False
        if len(chosen) != 1 and not of_classes:
            example = f", such as {chosen[0].name}, is named for an image or a class of the labels" if chosen else ""
            cause = f"none of its {len(chosen):,} files{example}" if chosen else "it holds no JSON, table or text file"
            raise HowhardError(f"{folder}: {cause}; name the file that holds the predictions")
    _refuse_two_runs(folder, chosen)
    output.names_files = are_of_images
    for done, file in enumerate(chosen):
        progress("Reading predictions", done, len(chosen))
        _read_file(file, output, is_class, file.stem if are_of_images else "")


def _refuse_two_runs(folder: Path, files: list[Path]) -> None:
    first_named: dict[str, Path] = {}
    for file in files:
        if (first := first_named.setdefault(file.name, file)) != file:
            twins = " and ".join(str(each.relative_to(folder)) for each in (first, file))
            raise HowhardError(f"{folder}: it holds both {twins}; name the folder of one run")


def _class_of(stem: str, is_class: Knows) -> str:
    return found[1] if (found := _OF_A_CLASS.search(stem)) else stem if is_class(stem) else ""
