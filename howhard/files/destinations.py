"""Where a command may write its result. Checked before the long work whose result is to go there."""

import os
from collections.abc import Iterable
from pathlib import Path

from howhard.errors import HowhardError


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """`inputs` are the files that the command reads, and the folders of which it reads everything."""
    if path.is_dir():
        raise HowhardError(f"{path}: this is a folder; give the name of a file to write")
    if path.exists() and not path.is_file():
        raise HowhardError(f"{path}: this is a device or a pipe; give the name of a file to write")
    if not path.parent.is_dir():
        raise HowhardError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise HowhardError(f"{path}: no permission to write in {path.parent}")
    # What a link leads to, and where the link itself lies, since writing replaces the link.
    target, folder = Path(os.path.realpath(path)), path.parent.resolve()
    taken = {_identity(place) for place in (target, *target.parents, folder, *folder.parents)}
    for source in inputs:
        if _identity(source) in taken:
            relation = "lies in" if source.is_dir() else "would overwrite"
            raise HowhardError(f"{path}: this {relation} {source}, which howhard reads; choose another name")


def check_new(path: Path) -> None:
    if os.path.lexists(path):
        raise HowhardError(f"{path} exists, and this command writes a new file; choose another name")


def _identity(path: Path) -> tuple[int, int] | str:
    """The same for every spelling, link and hard link."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
