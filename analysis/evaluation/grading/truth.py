"""A collection's labels, as the statistics take them."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.evaluation.collection import Collection, class_order
from analysis.stats.box_matching import BOX
from annotation.datasets.ids import IdMatcher
from annotation.datasets.layout import name_of
from annotation.wording import class_key
from howhard.errors import HowhardError
from howhard.files.memory import one_photo
from howhard.files.photos import DamagedPhoto, measure
from howhard.files.tables import Row

_COCO_CALLS = {"aeroplane": "airplane", "motorbike": "motorcycle", "sofa": "couch", "tvmonitor": "tv"}
_VOC_CALLS = {coco: voc for voc, coco in _COCO_CALLS.items()}


class Truth:
    """Images and classes are numbered by their places in `records` and `classes`."""

    def __init__(self, collection: Collection) -> None:
        assert collection.dataset
        dataset, self.collection = collection.dataset, collection
        pairs = list(zip(dataset.images, collection.photos, strict=True))
        as_id = int if all(record.label_id.isdecimal() for record, _ in pairs) else str
        pairs.sort(key=lambda pair: as_id(pair[0].label_id))  # pycocotools breaks ties in this order
        self.records, self.photos = [record for record, _ in pairs], [photo for _, photo in pairs]
        self.counts_pixels_from_zero = dataset.format in ("COCO", "YOLO")
        if not any(record.objects for record in self.records):
            raise HowhardError(f"{collection.name}: it has no labels to judge a model by")
        self.classes, self.class_of_id = class_order(dataset)
        self._word_of = dataset.class_words
        number = {name: at for at, name in enumerate(self.classes)}
        rows = [
            (image, number[item.category], *(item.box or [np.nan] * 4), item.crowd, item.difficult)
            for image, record in enumerate(self.records)
            for item in record.objects
        ]
        self.objects = pd.DataFrame(rows, columns=["image", "category", *BOX, "crowd", "ignored"])
        self.objects = self.objects.astype({"crowd": bool, "ignored": bool})
        self.objects["ignored"] |= self.objects["crowd"]
        self.objects[BOX[2:]] -= self.objects[BOX[:2]].to_numpy()
        self.frames = np.full((len(self.records), 2), np.nan)
        """The width and height of each image, once it is measured. 1 x 1 where boxes are shares of an unknown size."""
        self._measured: set[int] = set()

    def measure(self, images: Iterable[int]) -> None:
        """Finds the frames, and brings shares into pixels. A stated size counts, as it does for pycocotools."""
        scale = np.ones_like(self.frames)
        for image in set(images) - self._measured:
            record, read = self.records[image], self.photos[image].read
            size = record.size
            if size is None and read:
                with suppress(DamagedPhoto, FileNotFoundError), one_photo():
                    size = measure(read())
            self.frames[image] = size or (1 if record.boxes_are_shares else np.nan)
            scale[image] = self.frames[image] if record.boxes_are_shares else 1
            self._measured.add(image)
        self.objects[BOX] *= np.tile(scale, 2)[self.objects["image"]]

    @property
    def sure_objects(self) -> pd.DataFrame:
        """Those whose class surely is in their image."""
        return self.objects[~self.objects["ignored"] | self.objects["crowd"]]

    def areas(self, objects: pd.DataFrame) -> pd.Series:
        """As shares of their images, since models resize those. In pixels where a size is not known."""
        boxed = objects["width"] * objects["height"]
        shares = boxed / self.frames.prod(axis=1)[objects["image"]]
        return shares if shares.count() == boxed.count() else boxed

    def class_named(self, name: str) -> int | None:
        """In any spelling, by its code, and under VOC's or COCO's word for it."""
        key = _key(name := self._word_of.get(name, name))
        keys = (name, key, _COCO_CALLS.get(key), _VOC_CALLS.get(key), _key(name.partition(",")[0]))
        return next((self._class_by_key[each] for each in keys if each in self._class_by_key), None)

    def image_named(self, name: str, source: Path) -> int | None:
        """By its file. Tools turn a name such as 0012 into the number 12."""
        if (found := self._matcher.match(Row(source, 0, {"image": name}))) is not None:
            return self._matcher.known[found]
        return self._by_number.get(name.lstrip("0")) if name.isdecimal() else None

    def is_image(self, name: str) -> bool:
        try:
            return self.image_named(name, Path()) is not None
        except HowhardError:  # it may be one of several
            return True

    def is_class(self, name: str) -> bool:
        return self.class_named(name) is not None

    @cached_property
    def by_id(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for image, record in enumerate(self.records):
            found.setdefault(record.label_id, []).append(image)
        return found

    @cached_property
    def _matcher(self) -> IdMatcher[int]:
        return IdMatcher({record.name: image for image, record in enumerate(self.records)})

    @cached_property
    def _by_number(self) -> dict[str, int]:
        digits = [name_of(record.name).replace("_", "").lstrip("0") for record in self.records]
        uses = Counter(digits)
        return {number: image for image, number in enumerate(digits) if uses[number] == 1}

    @cached_property
    def _class_by_key(self) -> dict[str | None, int]:
        by_key: dict[str | None, int] = {_key(name): at for at, name in enumerate(self.classes)}
        return by_key | {name: at for at, name in enumerate(self.classes)}


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", class_key(name))
