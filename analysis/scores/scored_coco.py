"""A study's scores, written into a copy of the user's COCO file. All else in it stays as it is, to the character."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from analysis.scores.score_sets import shown_score_set
from annotation.datasets.coco import file_name_of
from annotation.datasets.layout import image_set_of_list, may_be_one_set
from annotation.datasets.listings import Entry, locate
from annotation.datasets.reading import tree_around
from annotation.datasets.tree import Found, Tree
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.files.json_stream import Piece, json_pieces
from howhard.files.photos import content_hash, read_photo

SCORE_KEY, ORIGIN_KEY = "howhard_score", "howhard"


class ScoredCoco:
    """Reads the whole file first, so that a fault in it shows before anything is written."""

    def __init__(self, study: Study, path: Path) -> None:
        self.path, score_set = path, shown_score_set(study)
        self.origin = {
            "study": study.slug,
            "score_set": score_set.pk,
            "method": score_set.method,
            "simulated": score_set.simulated,
            "out_of_date": score_set.is_out_of_date,
        } | ({"origin": score_set.origin, "model": score_set.model["name"]} if score_set.model else {})
        stated = list(dict.fromkeys(file_name_of(piece.value) for piece in json_pieces(path) if _is_image(piece)))
        if not stated:
            raise HowhardError(f"{path}: this is not a COCO file: it has no images")
        score_of = dict(score_set.scores.values_list("image__name", "score"))
        self.scores = {name: score_of.get(found) for name, found in zip(stated, _ids(study, path, stated), strict=True)}
        self.unscored = [name for name, score in self.scores.items() if score is None]
        if len(self.unscored) == len(stated):
            examples = f"it has {stated[0]!r}, and the study has ids such as {min(score_of)!r}"
            raise HowhardError(
                f"{path}: none of its images has a score: {examples}. "
                "A namesake in another split, or with another photo, is another image"
            )

    def texts(self) -> Iterator[str]:
        origin, has_origin = json.dumps(self.origin), False
        for piece in json_pieces(self.path):
            yield piece.lead
            if _is_image(piece):
                yield self._with_score(piece)
            elif piece.key == ORIGIN_KEY:  # of an earlier export
                has_origin = True
                yield origin
            elif piece.key is None and not has_origin:
                yield _with_member(piece.text, ORIGIN_KEY, origin)
            else:
                yield piece.text

    def _with_score(self, piece: Piece) -> str:
        score = self.scores.get(file_name_of(piece.value))
        if SCORE_KEY in piece.value:
            return json.dumps(piece.value | {SCORE_KEY: score}, ensure_ascii=False)
        return _with_member(piece.text, SCORE_KEY, json.dumps(score))


def _is_image(piece: Piece) -> bool:
    return piece.key == "images" and isinstance(piece.value, dict) and bool(piece.value)


def _with_member(text: str, key: str, value: str) -> str:
    """`text` ends an object that has members."""
    end = len(text[: text.rindex("}")].rstrip().removesuffix(","))
    return f'{text[:end]}, "{key}": {value}{text[end:].replace(",", "")}'


def _ids(study: Study, path: Path, stated: list[str]) -> list[str]:
    """The study's image for each file name, found as an import finds its photo; empty where there is none."""
    file = "/".join(path.resolve().parts[-2:])
    own_set = image_set_of_list(file)
    images = {
        file_name or f"{name}.jpg": (name, image_set, stored)
        for name, file_name, image_set, stored in study.images.values_list(
            "name", "file_name", "image_set", "content_hash"
        )
        if "/" not in name or may_be_one_set(own_set, image_set)
    }
    entries, around = [Entry(name) for name in stated], tree_around(path, None)

    def id_of(namesakes: Found, photos: Found) -> str:
        """Splits and batches often number their files alike: the photo decides, or without it the image set."""
        if len(namesakes) != 1:
            return ""
        name, image_set, stored = images[namesakes[0]]
        if stored and len(photos) == 1:
            with suppress(HowhardError):
                return name if content_hash(read_photo(around.photo_root / photos[0])) == stored else ""
        return name if may_be_one_set(own_set, image_set) else ""

    in_study = locate(Tree(path.parent, path.parent, list(images), []), file, entries)
    return list(map(id_of, in_study, locate(around, around.chosen, entries)))
