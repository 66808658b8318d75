"""Unpacking an uploaded zip."""

import shutil
import struct
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from howhard.errors import HowhardError
from howhard.files.text import decode_names
from howhard.progress import Progress, silent

MAX_UPLOAD_BYTES = 20 << 30
MAX_UNPACKED_BYTES = 40 << 30
MAX_FILES = 1_000_000
MAX_DEPTH = 100
_UTF8_FLAG = 0x800
_UNIX = 3


def unpack(source: IO[bytes], name: str, folder: Path, progress: Progress = silent) -> list[str]:
    """Links become plain files, and a path that would leave `folder` refuses the whole zip.

    Returns a line for each damaged file, which is left out.
    """
    damaged = []
    try:
        _check_file_count(source, name)
        with zipfile.ZipFile(source) as archive:
            names = _names(archive.infolist(), name)
            members = [member for member, text in names.items() if not text.endswith(("/", "\\"))]
            _check_size(members, name, folder)
            paths = [_path_of(member, names[member], name) for member in members]
            first_at: dict[PurePosixPath, zipfile.ZipInfo] = {}
            for done, (member, path) in enumerate(zip(members, paths, strict=True)):
                progress("Unpacking", done, len(members))
                if first_at.setdefault(path, member).CRC != member.CRC:
                    raise HowhardError(f"{name}: it holds two different files named {path}")
                if not _unpack_file(archive, member, folder / path):
                    damaged.append(f"{name}/{path}: its bytes in the zip are damaged")
    except (zipfile.BadZipFile, UnicodeError, struct.error) as error:
        raise HowhardError(f"{name}: this is not a zip file, or it is damaged ({error})") from error
    except RuntimeError as error:
        raise HowhardError(f"{name}: it has a password, or is of a kind that is not read") from error
    except OSError as error:
        raise HowhardError(f"{name}: it could not be unpacked ({error.strerror or error})") from error
    return damaged


def _unpack_file(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with archive.open(member) as packed, path.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        path.unlink(missing_ok=True)
        return False
    return True


def _check_file_count(source: IO[bytes], name: str) -> None:
    """From the record at the end of a large zip, since listing millions of files would take long."""
    source.seek(max(source.seek(0, 2) - (1 << 17), 0))
    _, found, record = source.read().rpartition(b"PK\x06\x06")
    if found and record[52:56] == b"PK\x06\x07" and (count := int.from_bytes(record[28:36], "little")) > 2 * MAX_FILES:
        raise HowhardError(f"{name}: {count:,} files and folders is over the limit of {MAX_FILES:,} files")


def _check_size(members: list[zipfile.ZipInfo], name: str, folder: Path) -> None:
    """zipfile reads no more of a file than its header declares, so the declared sizes can be trusted."""
    size = sum(member.file_size for member in members)
    if len(members) > MAX_FILES:
        raise HowhardError(f"{name}: {len(members):,} files is over the limit of {MAX_FILES:,}")
    if size > MAX_UNPACKED_BYTES:
        raise HowhardError(f"{name}: it unpacks to {size >> 30} GB, over the limit of {MAX_UNPACKED_BYTES >> 30} GB")
    if 2 * size > shutil.disk_usage(folder).free:
        raise HowhardError(f"{name}: the server's disk has too little room to unpack and store it")


def _names(members: list[zipfile.ZipInfo], name: str) -> dict[zipfile.ZipInfo, str]:
    """zipfile reads a name that is not marked as UTF-8 as cp437, from which its bytes can be had again."""
    names, unmarked = {member: member.filename for member in members}, {}
    for member in members:
        # The two differ where zipfile has found the name in Unicode too.
        if not (member.flag_bits & _UTF8_FLAG or member.filename.isascii() or member.filename != member.orig_filename):
            unmarked[member] = member.filename.encode("cp437")
    if all(member.create_system == _UNIX for member in unmarked):
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so, whatever the files inside are in
            return names | {member: raw.decode() for member, raw in unmarked.items()}
    return names | dict(zip(unmarked, decode_names(name, list(unmarked.values())), strict=True))


def _path_of(member: zipfile.ZipInfo, text: str, name: str) -> PurePosixPath:
    # Of the other kinds, zipfile unpacks each block whole, however large it turns out to be.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise HowhardError(f"{name}: its kind of compression is not read; zip it again with the usual kind, Deflate")
    path = PurePosixPath(text.replace("\\", "/"))
    if not 0 < len(path.parts) <= MAX_DEPTH:
        raise HowhardError(f"{name}: a path is empty, or over the limit of {MAX_DEPTH} folders")
    if path.is_absolute() or ".." in path.parts:
        raise HowhardError(f"{name}: the path {text} reaches outside the zip")
    return path
