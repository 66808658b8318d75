"""Unpacking an uploaded zip."""

import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from howhard.errors import HowhardError
from howhard.progress import Progress, silent

MAX_UPLOAD_BYTES = 20 << 30
MAX_UNPACKED_BYTES = 40 << 30
MAX_FILES = 1_000_000
_UTF8_FLAG = 0x800


def unpack(source: IO[bytes], name: str, folder: Path, progress: Progress = silent) -> None:
    """Links become plain files, and a path that would leave `folder` refuses the whole zip."""
    try:
        with zipfile.ZipFile(source) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_size(members, name, folder)
            paths = [folder / _path_of(member, name) for member in members]
            for done, (member, path) in enumerate(zip(members, paths, strict=True)):
                progress("Unpacking", done, len(members))
                path.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, path.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise HowhardError(f"{name}: this is not a zip file, or it is damaged ({error})") from error
    except RuntimeError as error:
        raise HowhardError(f"{name}: it has a password, or a kind of compression that is not read") from error
    except OSError as error:
        raise HowhardError(f"{name}: it could not be unpacked ({error.strerror})") from error


def _check_size(members: list[zipfile.ZipInfo], name: str, folder: Path) -> None:
    """zipfile reads no more of a file than its header declares, so the declared sizes can be trusted."""
    size = sum(member.file_size for member in members)
    if len(members) > MAX_FILES:
        raise HowhardError(f"{name}: {len(members):,} files is over the limit of {MAX_FILES:,}")
    if size > MAX_UNPACKED_BYTES:
        raise HowhardError(f"{name}: it unpacks to {size >> 30} GB, over the limit of {MAX_UNPACKED_BYTES >> 30} GB")
    if 2 * size > shutil.disk_usage(folder).free:
        raise HowhardError(f"{name}: the server's disk has too little room to unpack and store it")


def _path_of(member: zipfile.ZipInfo, name: str) -> PurePosixPath:
    text = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        try:  # macOS writes UTF-8 without saying so
            text = text.encode("cp437").decode("utf-8")
        except UnicodeError:
            text = member.filename
    path = PurePosixPath(text.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise HowhardError(f"{name}: the path {text} reaches outside the zip")
    return path
