"""Predictions as lines of words with no header: a text file for each image, or for each class."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from analysis.evaluation.outputs.records import A_TABLE, Output
from howhard.errors import HowhardError
from howhard.files.text import UnreadableFile, read_text

MAX_BYTES = 1 << 30
_KITTI_WORDS = 16
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|nan|inf")


def read_lines_of_image(path: Path, output: Output) -> None:
    output.mention(path.stem)
    _each_line(path, partial(_line_of_image, output, path.stem))


def read_lines_of_class(path: Path, output: Output, category: str) -> None:
    """As VOC's development kit has them."""

    def add(words: list[str]) -> None:
        if len(words) < 6:
            raise HowhardError("an image, a confidence and four corners are expected")
        output.add_box(" ".join(words[:-5]), category, words[-5], words[-4:])

    output.layout, output.pixels_count_from_one = "xyxy", True
    _each_line(path, add)


def add_unnamed(output: Output, image: str, category: str, numbers: list[str]) -> None:
    """A confidence and a box, in an order that only the labels can tell."""
    output.confidence_may_be_last = True
    output.add_box(image, category, numbers[0], numbers[1:])


def _each_line(path: Path, add: Callable[[list[str]], None]) -> None:
    for number, line in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        if (words := _words(line.strip().strip("\x1a"))) and not words[0].startswith("#"):
            try:
                add(words)
            except HowhardError as error:
                raise UnreadableFile(path, str(error), number) from error


def _words(line: str) -> list[str]:
    if "," not in line:
        return line.split()
    words = [word.strip(",") for word in line.split()]
    return line.split(",") if len(words) == 1 else [re.sub(r"(?<=\d),(?=\d)", ".", word) for word in words]


def _line_of_image(output: Output, image: str, words: list[str]) -> None:
    first_number = next((at for at in range(1, len(words)) if _NUMBER.fullmatch(words[at])), len(words))
    category, numbers = " ".join(words[:first_number]), words[first_number:]
    if len(words) > 1 and "." in words[0] and _NUMBER.fullmatch(words[0]) and len(numbers) < 2:
        output.add_class(image, " ".join(words[1:]), words[0])  # Ultralytics' classifiers
    elif len(numbers) == 4:
        raise HowhardError(
            "it has five numbers, a class and a box, and AP needs confidences; with Ultralytics, add save_conf=True"
        )
    elif len(numbers) == 5 or (len(numbers) == 6 and numbers[5].isdecimal()):  # a sixth is a track's number
        output.numbering = "from-0"
        add_unnamed(output, image, category, numbers[:5])
    elif len(numbers) == _KITTI_WORDS - 1 and not _NUMBER.fullmatch(category):
        output.layout = "xyxy"
        output.add_box(image, category, numbers[-1], numbers[3:7])
    else:
        raise HowhardError(
            f"it has {len(words)} values, not a class, a box and a confidence; for masks, keypoints and turned boxes "
            f"use Ultralytics' save_json=True, or write {A_TABLE}"
        )
