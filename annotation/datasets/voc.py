"""PASCAL VOC: an XML file an image, in Annotations/ beside JPEGImages/, or next to each photo."""

import math
import unicodedata
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from annotation.datasets.records import MAX_CLASS_LENGTH, MAX_ID_LENGTH, Dataset, ImageRecord, ObjectRecord
from howhard.errors import HowhardError
from howhard.files import photos
from howhard.progress import Progress

MAX_XML_BYTES = 20 << 20
_PHOTO_FOLDERS = ("jpegimages", "images")
_FLAG_WORDS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def read_voc(path: Path, progress: Progress) -> Dataset | None:
    """None where there is no XML file."""
    label_folder, photo_folder = _folders(path)
    label_files = list(photos.find_files(label_folder, {".xml"}))
    if not label_files:
        return None
    finder = _PhotoFinder(photo_folder, {photos.image_id(file, label_folder) for file in label_files})
    image_sets = _image_sets(label_folder.parent)
    dataset = Dataset("PASCAL VOC")
    for done, file in enumerate(label_files):
        progress("Reading labels", done, len(label_files))
        try:
            root = _parse(file)
            name, photo = finder.claim(photos.image_id(file, label_folder), _text(root, "filename"))
            objects = tuple(_object(node, number) for number, node in enumerate(root.findall("object"), 1))
            dataset.images.append(ImageRecord(name, photo, objects, _size(root), image_sets.get(name, "")))
        except HowhardError as error:
            dataset.passed_over.append(f"{file}: {error}")
    if unlabelled := finder.unclaimed():
        dataset.passed_over.append(
            f"{photo_folder}: {len(unlabelled)} photos have no annotation, such as {unlabelled[0]}"
        )
    return dataset


class _PhotoFinder:
    """Pairs an annotation with the photo of its own name. The `filename` inside it is often stale, so comes second."""

    def __init__(self, folder: Path, label_ids: set[str]) -> None:
        self.photos: dict[str, list[Path]] = {}
        for photo in photos.find_photos(folder):
            self.photos.setdefault(photos.image_id(photo, folder), []).append(photo)
        self.by_lower_case = {name.lower(): name for name in self.photos if name not in label_ids}
        self.claimed: set[str] = set()

    def claim(self, label_id: str, filename: str) -> tuple[str, Path | None]:
        stated = PureWindowsPath(filename)
        stated_id = Path(label_id).with_name(stated.stem).as_posix() if stated.stem.strip(".") else ""
        fallbacks = (self.by_lower_case.get(guess.lower()) for guess in (label_id, stated_id))
        name = (
            label_id
            if label_id in self.photos
            else next((n for n in fallbacks if n and n not in self.claimed), label_id)
        )
        if name in self.claimed:
            raise HowhardError(f"another annotation already describes the image {name}")
        if len(name) > MAX_ID_LENGTH or not name.isprintable():
            raise HowhardError(f"its name is longer than {MAX_ID_LENGTH} characters, or cannot be printed")
        self.claimed.add(name)
        candidates = self.photos.get(name, [])
        if len(candidates) > 1:
            candidates = [photo for photo in candidates if photo.name == stated.name]
            if len(candidates) != 1:
                raise HowhardError(f"several photos are named {name}, and its filename matches none of them")
        return name, candidates[0] if candidates else None

    def unclaimed(self) -> list[str]:
        return sorted(self.photos.keys() - self.claimed)


def _folders(path: Path) -> tuple[Path, Path]:
    """Takes the data set's folder, one above it (VOCdevkit), or its Annotations or JPEGImages folder."""
    if path.resolve().name.lower() in ("annotations", *_PHOTO_FOLDERS) and _child(path.resolve().parent, "annotations"):
        path = path.resolve().parent
    for pattern in ("*", "*/*", "*/*/*"):
        found = [
            folder
            for folder in sorted(path.glob(pattern))
            if folder.name.lower() == "annotations" and folder.is_dir() and "__MACOSX" not in folder.parts
        ]
        if len(found) > 1:
            raise HowhardError(f"{path}: holds several data sets ({', '.join(str(f.parent) for f in found)}); name one")
        if found:
            root = found[0].parent
            return found[0], next(filter(None, (_child(root, name) for name in _PHOTO_FOLDERS)), root)
    return path, path


def _child(folder: Path, lower_case_name: str) -> Path | None:
    return next((entry for entry in folder.iterdir() if entry.name.lower() == lower_case_name and entry.is_dir()), None)


def _image_sets(root: Path) -> dict[str, str]:
    image_sets: dict[str, str] = {}
    for name in ("trainval", "train", "val", "test"):  # the narrower sets come later, and win
        if (file := root / "ImageSets" / "Main" / f"{name}.txt").is_file():
            image_sets |= {line.strip(): name for line in file.read_text("utf-8-sig", "replace").splitlines()}
    return image_sets


def _parse(file: Path) -> Element:
    try:
        if file.stat().st_size > MAX_XML_BYTES:
            raise HowhardError(f"the file is over the limit of {MAX_XML_BYTES >> 20} MB")
        root = ElementTree.fromstring(file.read_bytes().lstrip(b" \t\r\n"))
    except HowhardError:
        raise
    except OSError as error:
        raise HowhardError(error.strerror) from error
    except DefusedXmlException as error:
        raise HowhardError("it declares XML entities, which are not read") from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise HowhardError(f"the XML is damaged ({error})") from error
    if root.tag != "annotation":
        raise HowhardError(f"it begins with <{root.tag}>, not with <annotation>")
    return root


def _object(node: Element, number: int) -> ObjectRecord:
    """Reads direct children only: a person's parts have names and boxes of their own."""
    try:
        category = " ".join(_text(node, "name").split())
        if not 0 < len(category) <= MAX_CLASS_LENGTH:
            raise HowhardError(f"its name is empty or longer than {MAX_CLASS_LENGTH} characters")
        box = None
        if node.find("bndbox") is not None:
            x1, y1, x2, y2 = (_number(node, f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax"))
            box = (min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
        return ObjectRecord(category, box, *(_flag(node, name) for name in ("truncated", "occluded", "difficult")))
    except HowhardError as error:
        raise HowhardError(f"object {number}: {error}") from error


def _size(root: Element) -> tuple[int, int] | None:
    try:
        width, height = round(_number(root, "size/width")), round(_number(root, "size/height"))
    except HowhardError:
        return None  # the photo has it
    return (width, height) if min(width, height) > 0 and width * height <= photos.MAX_PIXELS else None


def _text(node: Element, tag: str) -> str:
    return unicodedata.normalize("NFC", (node.findtext(tag) or "").strip())


def _number(node: Element, tag: str) -> float:
    text = _text(node, tag)
    try:
        if math.isfinite(value := float(text.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise HowhardError(f"{tag} is {text!r}, which is not a number")


def _flag(node: Element, tag: str) -> bool | None:
    text = _text(node, tag).lower().removesuffix(".0")
    if text in ("", "unspecified"):
        return None
    if text not in _FLAG_WORDS:
        raise HowhardError(f"{tag} is {text!r}, not 0 or 1")
    return _FLAG_WORDS[text]
