"""A folder of photos and a table of their scores: what training takes where there is no study."""

from collections import defaultdict
from collections.abc import Callable, Container
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from howhard.errors import HowhardError
from howhard.files.photos import SUFFIXES, DamagedPhoto, content_hash, image_id, photos_below, read_photo
from howhard.files.tables import Row, is_predicted, read_score_rows, score_of
from howhard.files.text import decoding
from predictor.learning import Photo, ScoredPhoto


def read_scored_folder(
    folder: Path, table: Path, warn: Callable[[str], None]
) -> tuple[list[ScoredPhoto], dict[str, Any]]:
    """The photos that have both a file and a score, and their origin for the model's card."""
    if not folder.is_dir():
        raise HowhardError(f"{folder}: no such folder")
    files = defaultdict(list)
    for file in photos_below(folder, warn):
        files[image_id(file, folder)].append(file)
    with decoding() as notes:
        rows = read_score_rows(table)
    if predicted := sum(map(is_predicted, rows)):
        if predicted == len(rows):
            raise HowhardError(f"{table}: these scores are predicted, and a model learns only from people's")
        warn(f"{table}: passed over {predicted:,} rows with a predicted score")
        rows = [row for row in rows if not is_predicted(row)]
    for note in notes:
        warn(note)
    found: dict[str, tuple[float, int]] = {}
    passed = 0
    for row in rows:
        if (score := score_of(row)) is None or (name := _match(row, files)) is None:
            passed += 1
        elif len(files[name]) > 1:
            raise row.error(f"the image {name} could be {' or '.join(file.name for file in files[name])}")
        elif found.setdefault(name, (score, row.line))[0] != score:
            raise row.error(f"the image {name} has another score on line {found[name][1]}")
    if not found:
        raise HowhardError(
            f"{table}: no row gives a score to a photo of {folder}, which has ids such as {min(files)!r}"
        )
    if passed:
        warn(f"{table}: passed over {passed:,} rows with no score, or no photo in {folder}")
    photos = [_scored_photo(name, files[name][0], score) for name, (score, _) in sorted(found.items())]
    simulated = any(row.cells.get("simulated") == "1" for row in rows)  # as our own exports say it
    return photos, {"scores": f"{table.name}{' (simulated annotators)' if simulated else ''}", "simulated": simulated}


def read_unscored_folder(folder: Path, warn: Callable[[str], None]) -> list[Photo]:
    if not folder.is_dir():
        raise HowhardError(f"{folder}: no such folder")
    return [_photo(str(file), file) for file in photos_below(folder, warn)]


def _scored_photo(name: str, file: Path, score: float) -> ScoredPhoto:
    return ScoredPhoto(**vars(_photo(name, file)), score=score)


def _photo(name: str, file: Path) -> Photo:
    try:
        return Photo(name, content_hash(read_photo(file)), partial(read_photo, file))
    except DamagedPhoto as error:
        raise HowhardError(f"{file}: {error}") from error


def _match(row: Row, known: Container[str]) -> str | None:
    """Tables often give a file's name or path in place of its id."""
    given = row.cells["image"]
    path = PurePosixPath(given.replace("\\", "/"))
    parts = (path.with_suffix("") if path.suffix.lower() in SUFFIXES else path).parts
    endings = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((name for name in (given, *endings) if name in known), None)
