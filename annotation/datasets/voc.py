"""PASCAL VOC: an XML file an image, in Annotations/ beside JPEGImages/, or next to each photo."""

import math
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from annotation.datasets.layout import LABEL_FOLDERS, folder_of, image_set_named, name_of, split_at, without_suffix
from annotation.datasets.records import Dataset, Loss, ObjectRecord, box_between, class_name, stated_size
from annotation.datasets.set_lists import listed_image_sets
from annotation.datasets.sidecars import Sidecars
from annotation.datasets.tree import Tree
from howhard.errors import HowhardError
from howhard.files.text import UnreadableFile, as_text, beginning, open_bytes
from howhard.progress import Progress

MAX_BYTES = 20 << 20
_DECLARED_CODE_PAGE = re.compile(rb"\s*<\?xml[^>]*encoding=.(?!utf)([\w.-]+)", re.IGNORECASE)
_FLAG_WORDS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_SIDES = ("xmin", "ymin", "xmax", "ymax")


def read_voc(tree: Tree, progress: Progress) -> Dataset | None:
    """None where there is no annotation."""
    if not (files := _label_files(tree)):
        return None
    dataset = Dataset("PASCAL VOC")
    sidecars = Sidecars(dataset, tree, files)
    image_set = listed_image_sets(tree, [file for file in tree.files(".txt") if "imagesets/main/" in file.lower()])
    for file, found, expected_at in sidecars.each(progress):
        try:
            root = _parse(tree.where(file))
            if root.tag != "annotation":
                raise HowhardError(f"it begins with <{root.tag}>, not with <annotation>")
            objects = [_object(node, number) for number, node in enumerate(root.findall("object"), 1)]
            # The filename inside is often stale, so it counts only where the annotation's own name does not settle it.
            filename = name_of(_text(root, "filename").replace("\\", "/"))
            if len(found) > 1:
                found = tuple(photo for photo in found if name_of(photo) == filename) or found
            elif not found and filename:
                found = sidecars.unlabelled_photo(file, filename)
            if without_suffix(filename) == name_of(expected_at):
                expected_at += filename.removeprefix(name_of(expected_at))
            photo = sidecars.namer.only(found)
            sidecars.namer.add(photo, expected_at, objects, _size(root), image_set(photo or expected_at))
        except HowhardError as error:
            line = str(error) if isinstance(error, UnreadableFile) else f"{tree.where(file)}: {error}"
            dataset.pass_over(Loss.LABEL_FILE, line)
    return sidecars.namer.finish()


def _label_files(tree: Tree) -> list[str]:
    """The XML files of each folder that is named for annotations or begins with some."""
    by_folder = defaultdict(list)
    for file in tree.files(".xml"):
        by_folder[folder_of(file)].append(file)
    files = [
        file
        for folder, inside in by_folder.items()
        if name_of(folder).lower() in LABEL_FOLDERS
        or any(re.search(r"<annotation[\s>]", beginning(tree.where(file))) for file in inside[:20])
        for file in inside
    ]
    roots = {
        folder_of(top[0]) for folder in set(map(folder_of, files)) if (top := split_at(f"{folder}/", ["annotations"]))
    }
    if len(whole := sorted(root for root in roots if not image_set_named(name_of(root)))) > 1:
        raise HowhardError(f"{tree.root}: holds several data sets ({', '.join(map(tree.where, whole[:5]))}); name one")
    return files


def _parse(path: str) -> Element:
    try:
        return ElementTree.fromstring(_decode(path).lstrip())
    except DefusedXmlException as error:
        raise UnreadableFile(path, "it declares XML entities, which are not read") from error
    except (ParseError, UnicodeError) as error:
        raise UnreadableFile(path, f"the XML is damaged ({error})") from error


def _decode(path: str) -> str:
    """Labelling tools often declare UTF-8, or nothing, and write a code page. The parser also knows no GBK."""
    with open_bytes(path, MAX_BYTES) as stream:
        if declared := _DECLARED_CODE_PAGE.match(data := stream.read()):
            with suppress(LookupError, UnicodeError):
                return data.decode(declared[1].decode())
        with as_text(path, stream) as text:
            return text.read()


def _object(node: Element, number: int) -> ObjectRecord:
    """Reads direct children only: a person's parts have names and boxes of their own."""
    try:
        category, corners = class_name(node.findtext("name") or ""), node.find("bndbox")
        box = None if corners is None else box_between(*(_number(corners, side) for side in _SIDES))
        return ObjectRecord(category, box, _flag(node, "truncated"), _flag(node, "occluded"), _flag(node, "difficult"))
    except HowhardError as error:
        raise HowhardError(f"object {number}: {error}") from error


def _size(root: Element) -> tuple[int, int] | None:
    try:
        size = root.find("size")
        return None if size is None else stated_size(_number(size, "width"), _number(size, "height"))
    except HowhardError:
        return None  # the photo has it


def _text(node: Element, tag: str) -> str:
    return unicodedata.normalize("NFC", (node.findtext(tag) or "").strip())


def _number(node: Element, tag: str) -> float:
    try:
        if math.isfinite(value := float((node.findtext(tag) or "").replace(",", "."))):
            return value
    except ValueError:
        pass
    raise HowhardError(f"{node.tag}/{tag} is {_text(node, tag)!r}, which is not a number")


def _flag(node: Element, tag: str) -> bool | None:
    text = (node.findtext(tag) or "").strip().lower().removesuffix(".0")
    if text in ("", "unspecified"):
        return None
    if text not in _FLAG_WORDS:
        raise HowhardError(f"{tag} is {text!r}, not 0 or 1")
    return _FLAG_WORDS[text]
