"""Reading a large JSON object a piece at a time, with the text of each piece, so that a copy can keep the rest as is.

The standard decoder reads each piece. Unlike the streaming libraries, it takes the NaN that Python programs write.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from howhard.files.text import UnreadableFile, as_text, open_bytes
from howhard.progress import Progress, silent

MAX_BYTES = 8 << 30
MAX_PIECE_CHARACTERS = 64 << 20
MAX_DEPTH = 100
_CHUNK = 1 << 20
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False)


class Piece(NamedTuple):
    """A member of the object, or an item of a member that is an array. The last piece is the end of the file."""

    key: str | None
    value: Any
    lead: str
    """The text between the piece before and this one."""
    text: str


def json_pieces(path: Path, progress: Progress = silent) -> Iterator[Piece]:
    with open_bytes(path, MAX_BYTES) as stream:
        size = stream.seek(0, 2)
        with as_text(path, stream) as text:
            for count, piece in enumerate(_Reader(path, text).pieces()):
                if count % 1000 == 0:
                    progress(f"Reading {path.name}", stream.tell() >> 10, size >> 10)
                yield piece


class _Reader:
    def __init__(self, path: Path, source: TextIO) -> None:
        self.path, self.source = path, source
        self.buffer, self.line = "", 1
        self.given = self.at = 0  # how far pieces have been given out, and how far the buffer has been read

    def pieces(self) -> Iterator[Piece]:
        if self._peek() == "[":
            cause = "'{' is expected, and this is a list, as a COCO results file is"
            raise UnreadableFile(self.path, cause)
        self._take("{")
        for _ in self._until("}"):
            if self._peek() != '"':
                raise self._error("a name in double quotes is expected")
            key, _ = self._value(depth=1)
            self._take(":")
            if self._peek() != "[":
                yield self._piece(key, depth=1)
                continue
            self._take("[")
            for _ in self._until("]"):
                yield self._piece(key, depth=2)
        if self._peek():
            raise self._error("there is more after its end")
        yield Piece(None, None, "", self.buffer[self.given :])

    def _until(self, closer: str) -> Iterator[None]:
        """Stops at each member or item in turn."""
        while self._peek() != closer:
            yield
            if self._peek() != closer:
                self._take(",")
        self.at += 1

    def _piece(self, key: str, depth: int) -> Piece:
        value, start = self._value(depth)
        piece = Piece(key, value, self.buffer[self.given : start], self.buffer[start : self.at])
        self.given = self.at
        return piece

    def _value(self, depth: int) -> tuple[Any, int]:
        """The next value, and where in the buffer it starts."""
        while True:
            try:
                value, end = _DECODER.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self.buffer) - 20
                if may_be_cut and self._read_more():
                    continue
                self.at = error.pos
                raise self._error(error.msg[0].lower() + error.msg[1:].removesuffix(" starting at")) from error
            except RecursionError as error:
                raise self._too_deep() from error
            except ValueError as error:
                raise self._error("a number is too long") from error
            if end < len(self.buffer) - 20 or not self._read_more():  # a number may go on past the buffer
                break
        start = self.at
        brackets = self.buffer.count("[", start, end) + self.buffer.count("{", start, end)
        if brackets + depth > MAX_DEPTH and _depth(value) + depth > MAX_DEPTH:
            raise self._too_deep()
        self.at = end
        return value, start

    def _peek(self) -> str:
        while True:
            self.at = _SPACE.match(self.buffer, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.buffer) or not self._read_more():
                return self.buffer[self.at : self.at + 1]

    def _take(self, mark: str) -> None:
        if (found := self._peek()) != mark:
            raise self._error(f"{mark!r} is expected, not {found!r}" if found else "it is cut short")
        self.at += 1

    def _read_more(self) -> bool:
        pending = len(self.buffer) - self.given
        if pending > MAX_PIECE_CHARACTERS:
            raise self._error(f"{MAX_PIECE_CHARACTERS >> 20} MB", "one entry is over the limit of {}")
        if more := self.source.read(max(_CHUNK, pending)):
            self.line += self.buffer.count("\n", 0, self.given)
            self.buffer, self.at, self.given = self.buffer[self.given :] + more, self.at - self.given, 0
        return bool(more)

    def _too_deep(self) -> UnreadableFile:
        return self._error(str(MAX_DEPTH), "the JSON is nested deeper than the limit of {} levels")

    def _error(self, detail: str, wording: str = "the JSON is damaged ({})") -> UnreadableFile:
        return UnreadableFile(self.path, wording.format(detail), self.line + self.buffer.count("\n", 0, self.at))


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [inner for each in level for inner in (each.values() if isinstance(each, dict) else each)]
    return depth
