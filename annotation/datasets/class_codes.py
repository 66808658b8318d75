"""Labels that are no words to put to people: codes such as /m/01yrx or n02084071, and names for "nothing here"."""

import csv
import re
from functools import cached_property

from annotation.datasets.records import class_name
from annotation.datasets.tree import Tree
from howhard.errors import HowhardError
from howhard.files.text import beginning, read_text

MAX_BYTES = 20 << 20
_CODE = re.compile(r"/[mg]/[0-9a-z_]+|n\d{8}")  # of Open Images, and of ImageNet
_CODE_BEFORE_NAME = re.compile(r"^(n\d{8}[-_ ]|\d{3}\.)(?=[^\W\d_])")  # n02085620-Chihuahua, 001.Albatross
_NAMED = re.compile(rf'^"?({_CODE.pattern})"?[,;\t ]+(?!"?/[mg]/)("?[^\W_].*)$', re.MULTILINE)
_NO_CLASS = re.compile(r"_*background(_google)?_*|_+ignore_+", re.IGNORECASE)


def is_no_class(name: str) -> bool:
    return bool(_NO_CLASS.fullmatch(name))


def is_file_of_names(path: str) -> bool:
    text = beginning(path).strip()
    return len(_NAMED.findall(text)) > text.count("\n") / 2


class CodeBook:
    """The names that a data set's files give to codes. The files are looked for when the first code is met."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.words: dict[str, str] = {}
        """Of the labels met so far that are not words as they stand."""

    def knows(self, label: str) -> bool:
        return self.tree.keeps_codes or not _CODE.fullmatch(label) or label in self._names

    def word(self, label: str) -> str:
        if not self.knows(label):
            raise HowhardError(
                f"its class {label} is a code, and no file names it; put the data set's file of names into its folder, "
                "such as class-descriptions-boxable.csv or LOC_synset_mapping.txt, with a code and a name on each line"
            )
        word = class_name(self._names.get(label, label)) if _CODE.fullmatch(label) else _CODE_BEFORE_NAME.sub("", label)
        if word == label:
            return word
        if self.tree.keeps_codes and label not in self.words and word in self.words.values():
            word = f"{word} ({label})"  # ImageNet has two cranes, which a model tells apart
        return self.words.setdefault(label, word)

    @cached_property
    def _names(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for path in filter(is_file_of_names, map(self.tree.where, self.tree.files(".csv", ".tsv", ".txt"))):
            for code, rest in _NAMED.findall(read_text(path, MAX_BYTES)):
                # What follows a comma that is not in quotes is a synonym, or a further column.
                names.setdefault(code, next(csv.reader([rest[:1000]]))[0])
        return names
