"""YOLO: a text file an image, with a line for each object, in labels/ beside images/ or next to each photo."""

import re
from collections import defaultdict
from itertools import islice

from annotation.datasets.layout import LABEL_FOLDERS, as_id, folder_of, image_set_named, name_of, split_at
from annotation.datasets.records import Box, Dataset, Loss, ObjectRecord, box_around
from annotation.datasets.set_lists import listed_image_sets
from annotation.datasets.sidecars import Sidecars
from annotation.datasets.tree import Tree
from annotation.datasets.yolo_names import ClassNames, NameFinder, is_names_file
from howhard.errors import HowhardError
from howhard.files.text import UnreadableFile, beginning, read_text
from howhard.progress import Progress

MAX_BYTES = 20 << 20
_OBJECT_LINE = re.compile(r"^[ \t]*\d+(\.0*)?([ \t,]+[-+\d.eE]+){4}", re.MULTILINE)
_OVERSHOOT = 0.5  # of the image's side; more than that is not a box at its edge, but pixels
_NO_LABEL_FILE = "; give a photo that holds none of the classes an empty label file"


def read_yolo(tree: Tree, progress: Progress) -> Dataset | None:
    """None where there is no label file."""
    if not (files := _label_files(tree)):
        return None
    dataset, finder = Dataset("YOLO"), NameFinder(tree)
    names_for = {folder: finder.names_for(folder) for folder in dict.fromkeys(map(folder_of, files))}
    dataset.classes = list({name: None for names in set(names_for.values()) for name in names.by_number.values()})
    dataset.class_ids = {pair for names in set(names_for.values()) for pair in names.by_number.items()}
    splits = {place: name for names in set(names_for.values()) for place, name in names.splits.items()}
    lists = {name_of(place) for place in splits}
    files = [file for file in files if name_of(file) not in lists]
    sidecars = Sidecars(dataset, tree, files)
    image_set = listed_image_sets(dataset, tree, sorted(set(tree.files(".txt")).difference(files)), splits)
    for file, found, expected_at in sidecars.each(progress):
        try:
            objects = _objects(tree.where(file), names_for[folder_of(file)])
            photo = sidecars.namer.only(found)
            sidecars.namer.add(photo, expected_at, objects, None, image_set(photo or expected_at), True)
        except HowhardError as error:
            line = str(error) if isinstance(error, UnreadableFile) else f"{tree.where(file)}: {error}"
            dataset.pass_over(Loss.LABEL_FILE, line)
    return sidecars.namer.finish(_NO_LABEL_FILE)


def _label_files(tree: Tree) -> list[str]:
    """The text files of each folder that has some with objects, and all those in labels/ once any has."""
    by_folder = defaultdict(list)
    for file in tree.files(".txt"):
        if not _is_about_the_data_set(tree, file):
            by_folder[folder_of(file)].append(file)
    stems = {name_of(as_id(photo)).lower() for photo in tree.photos} if by_folder else set()

    def has_objects(folder: str, files: list[str]) -> bool:
        # Other data sets have files of five numbers a line too, but not one for each photo.
        if stems and not split_at(f"{folder}/", LABEL_FOLDERS) and not image_set_named(name_of(folder)):
            files = [file for file in files if name_of(as_id(file[:-4])).lower() in stems]
        texts = filter(str.strip, (beginning(tree.where(file)) for file in files))
        return any(map(_OBJECT_LINE.search, islice(texts, 20)))

    with_objects = {folder for folder, files in by_folder.items() if has_objects(folder, files)}
    return [
        file
        for folder, files in by_folder.items()
        for file in files
        if folder in with_objects or (with_objects and (split_at(file, ["labels"]) or tree.photos_named(file[:-4])))
    ]


def _is_about_the_data_set(tree: Tree, file: str) -> bool:
    stem = name_of(file)[:-4].lower()
    if is_names_file(file) or stem.startswith(("readme", "license")) or "imagesets/" in file.lower():
        return not tree.photos_named(file[:-4])
    # train2017.txt and autosplit_val.txt, but test_001.txt labels a photo
    may_be_a_list = stem.replace("_", "").isalpha() or stem[-4:].isdecimal()
    if not (may_be_a_list and image_set_named(stem)):
        return False
    text = beginning(tree.where(file))
    return bool(text.strip()) and not _OBJECT_LINE.search(text)


def _objects(path: str, names: ClassNames) -> list[ObjectRecord]:
    objects = []
    for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                objects.append(_object(line, names))
            except HowhardError as error:
                raise UnreadableFile(path, str(error), number) from error
    return objects


def _object(line: str, names: ClassNames) -> ObjectRecord:
    words = [word.strip(",").replace(",", ".") for word in line.split()]
    try:
        category, *values = map(float, words if len(words) > 1 else line.split(","))
    except ValueError as error:
        raise HowhardError(f"{line.strip()[:60]!r} is not a class's number and a box or a polygon") from error
    if len(values) < 4:
        raise HowhardError(f"a class's number and at least 4 more are expected, and there are {len(values)}")
    if not category.is_integer() or int(category) not in names.by_number:
        raise HowhardError(f"{name_of(names.file)} names no class {category:g}")
    return ObjectRecord(names.by_number[int(category)], _box(values, names.has_keypoints))


def _box(values: list[float], has_keypoints: bool) -> Box:
    """A last value of its own is a confidence or a track. A rotated box is a polygon of four corners."""
    marks_of_visibility = values[6::3] if len(values) % 3 == 1 else []
    if has_keypoints or len(values) < 6 or (2 in marks_of_visibility and set(marks_of_visibility) <= {0, 1, 2}):
        x, y, width, height = values[:4]
        points = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    else:
        points = values[: len(values) // 2 * 2]
    if not all(-_OVERSHOOT <= value <= 1 + _OVERSHOOT for value in points):
        raise HowhardError("its numbers are not from 0 to 1, as shares of the image's width and height are")
    return box_around([min(max(value, 0.0), 1.0) for value in points])
