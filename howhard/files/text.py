"""Turning a file's bytes into text, in whichever encoding it was saved."""

import codecs
import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO

from howhard.errors import HowhardError

# Each further code page makes short files in the others less sure: with cp1250, a lone ñ reads as Polish.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp866", "gb18030", "big5", "cp932", "cp949"),
)
_ENCODINGS_OF_NAMES = (*_ENCODINGS, "cp850")  # which Western Windows writes into zips, and nowhere else
_ADVICE = "save it as UTF-8, or give its encoding (--encoding)"
_WORD = re.compile(rb"(?:[\x81-\xfe]\d[\x81-\xfe]\d|[\x40-\xff])+")  # it splits no character of these encodings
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
    encoding = (current and current.encoding) or declared or _detect(path, stream, candidates)
    if current and not encoding.startswith("utf"):
        current.record(path, encoding)
    return encoding


def _detect(path: Path | str, stream: BinaryIO, candidates: tuple[str, ...]) -> str:
    if _is_utf8(stream):  # so that gigabytes of labels need not be in memory at once
        return "utf-8"
    import chardet

    stream.seek(0)
    data, words = stream.read(4096), {}
    if b"\0" not in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        # Each word once: among rows of numbers and repeats, chardet takes café for Russian.
        words = _accented_words(stream)
        data = b"\n".join(words)
    found = chardet.detect(
        data, include_encodings=candidates, max_bytes=len(data), compat_names=False, no_match_encoding=None
    )
    encoding = found["encoding"] or "utf-8"
    _refuse_mixture(path, words, may_be_chance=not encoding.startswith(("utf", "cp12", "cp8")))
    return encoding


def _is_utf8(stream: BinaryIO) -> bool:
    stream.seek(0)
    try:  # zeros are valid, but are how UTF-16 writes plain letters
        return not any("\0" in text for text in codecs.iterdecode(iter(partial(stream.read, _CHUNK), b""), "utf-8"))
    except UnicodeDecodeError:
        return False


def _accented_words(stream: BinaryIO) -> dict[bytes, int]:
    """Each with the line that it is first on."""
    stream.seek(0)
    words: dict[bytes, int] = {}
    for number, line in enumerate(stream, 1):
        for word in () if line.isascii() else _WORD.finditer(line):
            if not word[0].isascii():
                words.setdefault(word[0], number)
    return words


def _refuse_mixture(path: Path | str, words: dict[bytes, int], may_be_chance: bool) -> None:
    """No one encoding reads UTF-8 with lines in a code page added. East Asian words may be valid UTF-8 by chance."""
    others = [line for word, line in words.items() if "\ufffd" in word.decode(errors="replace")]
    if others and len(words) - len(others) >= len(others) + may_be_chance:
        raise UnreadableFile(path, f"the file is UTF-8 only in part; {_ADVICE}", others[0])
