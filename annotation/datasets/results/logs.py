"""Result files that are no tables: JSON, and the text logs of E-Prime."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from annotation.datasets.results.sheets import Sheet, Texts
from howhard.files.table_lines import NoSuchColumns
from howhard.files.text import UnreadableFile

E_PRIME_MARK = "*** Header Start ***"
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_DECODER = json.JSONDecoder(strict=False)
_WRAPPERS = ("data", "trials", "values", "results")


def json_sheets(path: Path, texts: Texts, text: str) -> list[Sheet]:
    """An array of trials, or as JATOS saves them: arrays or single trials, one after another. A run is a sheet."""
    sheets: list[Sheet] = []
    last_index = None
    for line, opens_array, trial in json_records(path, text):
        index = trial.get("trial_index")
        counts = isinstance(index, int) and isinstance(last_index, int)
        if not sheets or (index <= last_index if counts else opens_array):  # type: ignore[operator]
            sheets.append(Sheet(path, texts))
        last_index = index
        _add(sheets[-1], line, trial)
    return sheets


def e_prime_sheets(path: Path, texts: Texts, text: str) -> list[Sheet]:
    """A frame is written after those inside it, which take its values. Only the innermost ones are rows."""
    runs: list[tuple[dict[str, str], list[tuple[int, dict[str, str]]]]] = []
    inner: list[tuple[int, dict[str, str]]] = []
    frame: dict[str, str] | None = None
    level = start = 0
    for number, line in enumerate(text.split("\n"), 1):
        name, _, value = (part.strip() for part in line.lstrip("\ufeff").partition(":"))
        if name == E_PRIME_MARK:
            frame, inner = {}, []
            runs.append((frame, []))
        elif name == "*** LogFrame Start ***":
            frame, start = {}, number
        elif name == "*** Header End ***":
            frame = None
        elif name == "*** LogFrame End ***" and frame is not None:
            if not (held := [each for depth, each in inner if depth > level]):
                runs[-1][1].append((start, frame))
            for each in held:
                each |= {f"{key}[LogLevel{level}]" if key in each else key: text for key, text in frame.items()}
            inner = [(min(depth, level), each) for depth, each in inner] if held else [*inner, (level, frame)]
            frame = None
        elif frame is not None and name:
            frame[name] = value
        elif name == "Level" and value.isdecimal():
            level = int(value)
    if frame is not None:
        raise UnreadableFile(path, "the log ends inside a frame; take that frame out", start)
    sheets = [Sheet(path, texts) for _ in runs]
    for sheet, (header, frames) in zip(sheets, runs, strict=True):
        for number, each in frames:
            _add(sheet, number, header | each)
    return sheets


def json_records(path: Path, text: str) -> Iterator[tuple[int, bool, dict[str, Any]]]:
    """Each with its line, and whether it is the first of an array."""
    at, line, depth = 0, 1, 0
    while True:
        between = _BETWEEN.match(text, at)[0]  # type: ignore[index]
        at, line, depth = at + len(between), line + between.count("\n"), depth + between.count("[") - between.count("]")
        if at == len(text):
            break
        try:
            value, end = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise UnreadableFile(path, "the JSON is damaged or cut short", getattr(error, "lineno", line)) from error
        if not isinstance(value, dict):
            raise NoSuchColumns(path, "the JSON is not a list of trials", line)
        if wrapper := next((name for name in _WRAPPERS if _is_trials(value.get(name)) and "rt" not in value), None):
            trials = value.pop(wrapper)
            yield from ((line, not number, value | trial) for number, trial in enumerate(trials))
        else:
            yield line, "[" in between, value
        at, line = end, line + text.count("\n", at, end)
    if depth:
        raise UnreadableFile(path, "the JSON is damaged or cut short", line)


def _is_trials(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _add(sheet: Sheet, line: int, values: Mapping[str, Any]) -> None:
    cells = {cell_text(name): cell_text(value) for name, value in values.items()}
    sheet.header |= dict.fromkeys(cells)
    sheet.add(line, cells.items())


def cell_text(value: Any) -> str:
    """As the program's own CSV would have it, and as a database can store it."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode()).replace("\0", "").strip()
