"""Turning a file's bytes into text, in whichever encoding it was saved."""

import codecs
import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet

from howhard.errors import HowhardError

# Each further code page makes short files in the others less sure: with cp1250, a lone ñ reads as Polish.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp866", "gb18030", "big5", "cp932", "cp949"),
)
_ENCODINGS_OF_NAMES = (*_ENCODINGS, "cp850")  # which Western Windows writes into zips, and nowhere else
_ADVICE = "save it as UTF-8, or give its encoding (--encoding)"
# It splits no character of these encodings. UTF-16 writes a plain letter beside a zero.
_WORD = re.compile(rb"(?:[\x81-\xfe]\d[\x81-\xfe]\d|\0.?|[\x40-\xff])+")
_CHUNK = 1 << 20


class UnreadableFile(HowhardError):
    """Its message names the file, the line where there is one, and the cause."""

    def __init__(self, path: Path | str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")


@dataclass
class _Decoding:
    encoding: str
    notes: list[str] = field(default_factory=list)
    files: dict[str, dict[str, None]] = field(default_factory=dict)
    """What was read in each encoding that is not Unicode, in order."""

    def record(self, path: Path | str, encoding: str) -> None:
        self.files.setdefault(encoding, {})[str(path)] = None
        advice = "" if self.encoding else " If names look wrong, give the right encoding (--encoding)."
        self.notes[:] = [
            f"Read {next(iter(files))}{f' and {len(files) - 1:,} more' if len(files) > 1 else ''} as {name}.{advice}"
            for name, files in self.files.items()
        ]


_decoding: ContextVar[_Decoding | None] = ContextVar("decoding", default=None)


@contextmanager
def decoding(encoding: str | None = "") -> Iterator[list[str]]:
    """Within it, files are read in `encoding` if one is given. The list says which were read in a code page."""
    current = _Decoding(check_encoding(encoding) if encoding else "")
    token = _decoding.set(current)
    try:
        yield current.notes
    finally:
        _decoding.reset(token)


def check_encoding(name: str) -> str:
    """Python's name for the encoding."""
    try:
        "a".encode(name)  # unlike a look-up, this refuses codecs that are not for text
        return codecs.lookup(name).name
    except (LookupError, ValueError) as error:
        raise HowhardError(f"{name!r} is not a known encoding; examples are utf-8, cp1250 and shift_jis") from error


def printable(line: str) -> str:
    """A file's name may hold a line break, a terminal's control codes, or bytes that are no text."""
    return line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def size_in_words(size: int) -> str:
    return f"{size >> 30} GB" if size >> 30 else f"{size >> 20} MB"


@contextmanager
def open_bytes(path: Path | str, max_bytes: int) -> Iterator[BinaryIO]:
    """A stream that can be read more than once, even where `path` is a pipe."""
    with ExitStack() as stack:
        try:
            stream: BinaryIO = stack.enter_context(open(path, "rb"))  # noqa: PTH123  (a Path a file is slow)
        except OSError as error:
            raise UnreadableFile(path, error.strerror or "it cannot be read") from error
        if not stream.seekable():
            pipe, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            while stream.tell() <= max_bytes and stream.write(pipe.read(_CHUNK)):
                pass
        if stream.seek(0, io.SEEK_END) > max_bytes:
            raise UnreadableFile(path, f"the file is over the limit of {size_in_words(max_bytes)}")
        stream.seek(0)
        yield stream


@contextmanager
def as_text(path: Path | str, stream: BinaryIO, declared: str = "") -> Iterator[TextIO]:
    """Any line end reads as \\n, and a byte-order mark is left off. `declared` is an encoding that the file names."""
    encoding = _encoding_of(path, stream, declared, _ENCODINGS)
    stream.seek(0)
    try:
        with io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding) as text:
            yield text
    except UnicodeError as error:
        raise _not_text(path, encoding) from error


def decode_names(archive: str, names: list[bytes]) -> list[str]:
    """The names in a zip that does not say their encoding. They are judged together, since one is too short."""
    path = f"the names in {archive}"
    encoding = _encoding_of(path, io.BytesIO(b"\n".join(names)), "", _ENCODINGS_OF_NAMES)
    try:
        return [name.decode(encoding) for name in names]
    except UnicodeError as error:
        raise _not_text(path, encoding) from error


def read_text(path: Path | str, max_bytes: int) -> str:
    with open_bytes(path, max_bytes) as stream, as_text(path, stream) as text:
        return text.read()


def beginning(path: Path | str) -> str:
    """Enough of a file to tell its format by marks in ASCII, whatever its encoding; empty where it cannot be read."""
    try:
        with open(path, "rb") as stream:  # noqa: PTH123
            return stream.read(1 << 16).replace(b"\0", b"").decode("ascii", "ignore")
    except OSError:
        return ""


def _not_text(path: Path | str, encoding: str) -> UnreadableFile:
    return UnreadableFile(path, f"this is not a text file in {encoding}; {_ADVICE}")


def _encoding_of(path: Path | str, stream: BinaryIO, declared: str, candidates: tuple[str, ...]) -> str:
    current = _decoding.get()
    stream.seek(0)
    encoding = (current and current.encoding) or declared or _detect(stream, candidates)
    if current and not encoding.startswith("utf"):
        current.record(path, encoding)
    return encoding


def _detect(stream: BinaryIO, candidates: tuple[str, ...]) -> str:
    """From each accented word once: among rows of numbers, chardet takes café for Russian and Japanese for French."""
    lines = (line for line in stream if _is_telling(line))
    data = b"\n".join(dict.fromkeys(word for line in lines for word in _WORD.findall(line) if _is_telling(word)))
    found = chardet.detect(data, include_encodings=candidates, max_bytes=len(data) + 1, compat_names=False)
    return found["encoding"] or "utf-8"


def _is_telling(data: bytes) -> bool:
    return not data.isascii() or b"\0" in data
