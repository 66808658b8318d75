"""PASCAL VOC: an XML file an image, in Annotations/ beside JPEGImages/, or next to each photo."""

import re
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from annotation.datasets.layout import LABEL_FOLDERS, folder_of, image_set_named, name_of, split_at
from annotation.datasets.records import Dataset, Loss, stated_size
from annotation.datasets.set_lists import listed_image_sets
from annotation.datasets.sidecars import Sidecars
from annotation.datasets.tree import Tree
from annotation.datasets.voc_objects import number, objects_of
from howhard.errors import HowhardError
from howhard.files.text import UnreadableFile, as_text, beginning, check_encoding, open_bytes
from howhard.progress import Progress

MAX_BYTES = 20 << 20
_DECLARED_CODE_PAGE = re.compile(rb"\s*<\?xml[^>]*encoding=.(?!utf)([\w.-]+)", re.IGNORECASE)


def read_voc(tree: Tree, progress: Progress) -> Dataset | None:
    """None where there is no annotation."""
    if not (files := _label_files(tree)):
        return None
    dataset = Dataset("PASCAL VOC")
    sidecars = Sidecars(dataset, tree, files)
    lists = [file for file in tree.files(".txt") if "imagesets/main/" in file.lower()]
    image_set, remarks = listed_image_sets(dataset, tree, lists), defaultdict[str, Counter[str]](Counter)
    for file, found, expected_at in sidecars.each(progress):
        try:
            root, counts = _parse(tree.where(file)), Counter[str]()
            if root.tag != "annotation":
                raise HowhardError(f"it begins with <{root.tag}>, not with <annotation>")
            stated = name_of(_text(root, "filename").replace("\\", "/"))
            sidecars.add(file, found, expected_at, stated, objects_of(root, counts), _size(root), image_set)
            for remark, count in counts.items():
                remarks[remark][file] = count
        except HowhardError as error:
            line = str(error) if isinstance(error, UnreadableFile) else f"{tree.where(file)}: {error}"
            dataset.pass_over(Loss.LABEL_FILE, line)
    for remark, where in remarks.items():
        dataset.warnings.append(f"{tree.root}: {remark} ({where.total():,}, such as in {next(iter(where))})")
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
        or any(re.search(r"(?i)<annotation[\s>]", beginning(tree.where(file))) for file in inside[:20])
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
        root = ElementTree.fromstring(_decode(path).lstrip())
    except DefusedXmlException as error:
        raise UnreadableFile(path, "it declares XML entities, which are not read") from error
    except (ParseError, UnicodeError) as error:
        raise UnreadableFile(path, f"the XML is damaged ({error})") from error
    for node in root.iter():
        node.tag = node.tag.rpartition("}")[2].lower()  # without a namespace
    return root


def _decode(path: str) -> str:
    """Labelling tools often declare UTF-8, or nothing, and write a code page. The parser also knows no GBK."""
    with open_bytes(path, MAX_BYTES) as stream:
        encoding = ""
        if declared := _DECLARED_CODE_PAGE.match(data := stream.read()):
            with suppress(HowhardError, UnicodeError):
                data.decode(name := check_encoding(declared[1].decode()))
                encoding = "" if data.isascii() else name
        with as_text(path, stream, encoding) as text:
            return text.read()


def _size(root: Element) -> tuple[int, int] | None:
    try:
        size = root.find("size")
        return None if size is None else stated_size(number(size, "width"), number(size, "height"))
    except HowhardError:
        return None  # the photo has it


def _text(node: Element, tag: str) -> str:
    return unicodedata.normalize("NFC", (node.findtext(tag) or "").strip())
