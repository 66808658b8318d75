"""Finding the result files among files, folders and zips, and whose each one is."""

import os
import re
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from annotation.datasets.archive import unpack
from annotation.datasets.results.logs import E_PRIME_MARK, e_prime_sheets, json_sheets
from annotation.datasets.results.records import Hints, ResponseTable
from annotation.datasets.results.sheets import Sheet, Texts, table_sheets
from howhard.errors import HowhardError
from howhard.files.table_lines import MAX_BYTES, NoSuchColumns
from howhard.files.text import UnreadableFile, beginning, decoding, read_text

_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods")


class _File(NamedTuple):
    path: Path
    shown: Path


def find_sheets(paths: Sequence[Path], hints: Hints, table: ResponseTable) -> list[Sheet]:
    """Among several files, one that holds no results is passed over with a warning. One that is damaged stops all."""
    sheets: list[Sheet] = []
    others, texts = defaultdict(list), Texts()
    with ExitStack() as stack:
        with decoding(hints.encoding) as notes:
            files = [file for path in dict.fromkeys(paths) for file in _files(path, path, stack)]
            is_alone = [file.shown for file in files] == list(paths[:1])
            for file in files:
                if not is_alone and file.path.suffix.lower() not in _SUFFIXES:
                    others[file.path.suffix.lower() or "no extension"].append(file.shown)
                    continue
                try:
                    sheets += _read(file, texts, hints, table.passed_over)
                except HowhardError as error:
                    message = str(error).replace(str(file.path), str(file.shown))
                    if is_alone or not isinstance(error, NoSuchColumns):
                        raise HowhardError(message) from error
                    table.warnings.append(f"passed over {message}")
        for note in notes:
            named = next((file for file in files if file.path != file.shown and str(file.path) in note), None)
            table.notes.append(note.replace(str(named.path), str(named.shown)) if named else note)
    table.warnings += [
        f"passed over {len(each):,} file{'s' * (len(each) > 1)} of a kind that is not read ({suffix}), first {each[0]}"
        for suffix, each in others.items()
    ]
    texts.clear()  # only `by_number` is needed from here on
    sheets = _without_copies(sheets, table.passed_over)
    if len(sheets) > 1 or not is_alone or hints.by_file:
        _name_people(sheets)
    return sheets


def _files(path: Path, shown: Path, stack: ExitStack) -> Iterator[_File]:
    if path.is_dir():
        for inner in sorted(path.rglob("*")):
            below = inner.relative_to(path)
            if inner.is_dir() or any(part.startswith((".", "~$", "__MACOSX")) for part in below.parts):
                continue
            # A zip inside a zip stays shut, since each level could multiply the size.
            yield from _files(inner, inner, stack) if path == shown else [_File(inner, shown / below)]
    elif not path.exists():
        raise UnreadableFile(shown, "No such file or directory")
    elif path.suffix.lower() in (".zip", ".jrzip") or (not path.suffix and zipfile.is_zipfile(path)):
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with path.open("rb") as source:
            if damaged := unpack(source, str(shown), folder):
                raise HowhardError(damaged[0])
        yield from _files(folder, shown, stack)
    else:
        yield _File(path, shown)


def _read(file: _File, texts: Texts, hints: Hints, passed_over: Counter[str]) -> list[Sheet]:
    if re.fullmatch(r"\.(edat\d?|emrg\d?|psydat)", file.path.suffix.lower()):
        raise UnreadableFile(file.path, "only the program that wrote it reads this file; export it as text or CSV")
    start = beginning(file.path).lstrip()
    if start.startswith(E_PRIME_MARK):
        sheets = e_prime_sheets(file.shown, texts, read_text(file.path, MAX_BYTES))
    elif re.match(r"[\[\s]*[{\]]", start):
        sheets = json_sheets(file.shown, texts, read_text(file.path, MAX_BYTES))
    else:
        named = [*hints.named.values(), *(condition.partition("=")[0] for condition in hints.only)]
        sheets = table_sheets(file.path, file.shown, texts, named, passed_over)
    if not (sheets := [sheet for sheet in sheets if sheet.lines]):
        raise NoSuchColumns(file.path, "the file holds no rows")
    return sheets


def _without_copies(sheets: list[Sheet], passed_over: Counter[str]) -> list[Sheet]:
    """A file that was downloaded twice would otherwise be two people, where its name is the person's."""
    alike = defaultdict[object, list[Sheet]](list)
    kept = []
    for sheet in sheets:
        earlier = alike[len(sheet.lines), frozenset(column[-1] for column in sheet.columns.values())]
        if any(each.columns == sheet.columns for each in earlier):
            passed_over["in a second copy of a file"] += len(sheet.lines)
        else:
            earlier.append(sheet)
            kept.append(sheet)
    return kept


def _name_people(sheets: list[Sheet]) -> None:
    """By JATOS's folder of the run, or by the file's name, with its folders where names repeat."""
    paths = Counter(sheet.path for sheet in sheets)
    has_namesakes = len({path.stem for path in paths}) < len(paths)
    top = Path(os.path.commonpath([path.absolute().parent for path in paths])) if has_namesakes else None
    seen = Counter[Path]()
    for sheet in sheets:
        path = sheet.path
        run = next((part for part in path.parts[:-1] if re.fullmatch(r"study.result_\d+", part)), None)
        seen[path] += 1
        name = path.absolute().relative_to(top).with_suffix("").as_posix() if top else path.stem
        sheet.person = run or (f"{name} #{seen[path]}" if paths[path] > 1 else name)
