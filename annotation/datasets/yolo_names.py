"""The names of YOLO's classes, from data.yaml, classes.txt, obj.names or _darknet.labels."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any

import yaml

from annotation.datasets.layout import folder_of, image_set_named, name_of
from annotation.datasets.records import class_name
from annotation.datasets.tree import Tree
from howhard.errors import HowhardError
from howhard.files.photos import suffix_of
from howhard.files.text import UnreadableFile, read_text

MAX_BYTES = 2 << 20
MAX_DEPTH = 100
SUFFIXES = (".yaml", ".yml", ".names", ".labels")
_LISTS = ("classes.txt", "names.txt", "labels.txt", "class_names.txt", "labelmap.txt")
# These loaders build only lists, dicts and text, so the classes no and 007 stay as they are written.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_USUAL = ("data.yaml", "dataset.yaml", "data.yml", "classes.txt")


@dataclass(frozen=True, eq=False)
class ClassNames:
    file: str
    by_number: dict[int, str]
    has_keypoints: bool = False
    splits: dict[str, str] = field(default_factory=dict)
    """The image set of each list or folder that a data.yaml gives to one."""


def is_names_file(file: str) -> bool:
    return suffix_of(file) in SUFFIXES or name_of(file).lower() in _LISTS


class NameFinder:
    """The file nearest above the labels counts, since each folder of labels may have its own."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.by_folder: dict[str, list[str]] = defaultdict(list)
        is_chosen = is_names_file(tree.chosen) or tree.chosen.lower().endswith(".txt")
        for file in [tree.chosen] if is_chosen else filter(is_names_file, tree.files(*SUFFIXES, ".txt")):
            self.by_folder[folder_of(file)].append(file)
        self._read = cache(self._read_file)

    def nearest(self, folder: str) -> ClassNames | None:
        while not (names := self._choose(self.by_folder.get(folder, []))) and folder:
            folder = folder_of(folder)
        return names or self._choose([file for files in self.by_folder.values() for file in files])

    def names_for(self, folder: str) -> ClassNames:
        if names := self.nearest(folder):
            return names
        raise HowhardError(
            f"{self.tree.root}: found YOLO labels, but not the names of their classes; "
            "put a data.yaml with names, or a classes.txt with a name on each line, into the folder"
        )

    def _choose(self, files: list[str]) -> ClassNames | None:
        usual = [file for name in _USUAL for file in files if name_of(file).lower() == name]
        for group in (usual, files):
            if found := [names for file in group if (names := self._read(file))]:
                if other := next((names for names in found if names.by_number != found[0].by_number), None):
                    raise HowhardError(
                        f"{self.tree.where(found[0].file)} and {other.file} name different classes; name the one to use"
                    )
                return found[0]
        return None

    def _read_file(self, file: str) -> ClassNames | None:
        path = self.tree.where(file)
        text = read_text(path, MAX_BYTES).replace("\N{NO-BREAK SPACE}", " ")
        settings = parse_yaml(path, text) if suffix_of(file) in (".yaml", ".yml") else {"names": _lines(path, text)}
        names = settings.get("names")
        if not names or isinstance(names, str):
            return None
        by_number = {}
        for key, name in names.items() if isinstance(names, dict) else enumerate(names):
            try:
                by_number[int(key)] = class_name(name if isinstance(name, str) else "")
            except ValueError as error:
                cause = error if isinstance(error, HowhardError) else "it is not a number"
                raise UnreadableFile(path, f"the class {key}: {cause}") from error
        return ClassNames(file, by_number, "kpt_shape" in settings, _splits(settings))


def _splits(settings: dict[str, Any]) -> dict[str, str]:
    """A place that is given for two sets, as small examples do, says nothing."""
    sets = defaultdict(set)
    for key, places in settings.items():
        for place in places if isinstance(places, list) else [places]:
            if place and isinstance(place, str) and (name := image_set_named(key)):
                sets[place].add(name)
    return {place: names.pop() for place, names in sets.items() if len(names) == 1}


def parse_yaml(path: str, text: str) -> dict[str, Any]:
    if not re.search(r"\bnames\b", text):
        return {}
    text, depth = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text), 0
    try:
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise UnreadableFile(path, f"the YAML is nested deeper than the limit of {MAX_DEPTH} levels")
        settings = yaml.load(text, _LOADER)
    except (yaml.YAMLError, UnicodeError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "it is not all text")
        raise UnreadableFile(path, f"the YAML is damaged ({cause})", mark and mark.line + 1) from error
    return settings if isinstance(settings, dict) else {}


def _lines(path: str, text: str) -> list[str]:
    written = {at: line.strip() for at, line in enumerate(text.splitlines(), 1) if not line.startswith("# ")}
    lines = list(filter(None, written.values()))
    numbered = [re.fullmatch(rf"{number}[:,\s]\s*(\S.*)", line) for number, line in enumerate(lines)]
    if all(numbered):
        return [match[1] for match in numbered if match]
    filled = [at for at, line in written.items() if line]
    is_double_spaced = all(after - before == 2 for before, after in pairwise(filled))
    blank = [at for at, line in written.items() if not line and filled[0] < at < filled[-1]]
    if blank and not is_double_spaced:  # some tools count it as a class, and some do not
        raise UnreadableFile(
            path, "a blank line leaves the numbers of later classes in doubt; name it or take it out", blank[0]
        )
    return lines
