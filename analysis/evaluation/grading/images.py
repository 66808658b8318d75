"""Finding the labels' images in a model's predictions, which name them by id or by file."""

from typing import NamedTuple

from analysis.evaluation.grading.truth import Truth
from analysis.evaluation.outputs.records import Output
from howhard.errors import HowhardError


class Pairing(NamedTuple):
    by_id: bool
    found: dict[str, int]
    unknown: list[str]

    @property
    def way(self) -> str:
        return "ids" if self.by_id else "file names"


def pairings(output: Output, truth: Truth) -> list[Pairing]:
    """The way that finds most images. Numbers may be ids and file names alike, and then there are two."""
    names = list(output.mentioned)
    by_id = {} if output.names_files else {name: truth.by_id[name] for name in names if name in truth.by_id}
    try:
        by_name = {name: image for name in names if (image := truth.image_named(name, output.path)) is not None}
    except HowhardError:
        if len(by_id) < len(names):
            raise
        by_name = {}
    if not (most := max(len(by_id), len(by_name))):
        raise HowhardError(f"{output.path}: none of its images is in the labels: {both_sides(names[0], truth)}")
    if len(by_id) > len(by_name) and (twins := next((found for found in by_id.values() if len(found) > 1), None)):
        first, second = (truth.records[image] for image in twins[:2])
        raise HowhardError(
            f"{output.path}: the image id {first.label_id} is both {first.name} and {second.name}; as the labels, "
            "give the one file that the model was run on"
        )
    ways = {True: {name: found[0] for name, found in by_id.items() if len(found) == 1}, False: by_name}
    if ways[True] == by_name:
        del ways[False]
    return [
        Pairing(is_by_id, found, [name for name in names if name not in found])
        for is_by_id, found in ways.items()
        if len(found) == most
    ]


def both_sides(name: str, truth: Truth) -> str:
    record = truth.records[0]
    own_id = f" with the id {record.label_id}" if record.label_id else ""
    return (
        f"it has {name!r}, and the labels have images such as {record.file_name or record.name!r}{own_id}; write each "
        "image's file name or its id in the labels (image_id), not its place in a loader"
    )
