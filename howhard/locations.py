"""Where howhard keeps things on this machine."""

import os
from pathlib import Path

import platformdirs

from howhard.files.private import sqlite_files

PACKAGE_DIR = Path(__file__).resolve().parent
IN_CHECKOUT = (PACKAGE_DIR.parent / "manage.py").is_file() and (PACKAGE_DIR.parent / "templates").is_dir()
# The wheel carries templates/ and static/ inside the package.
ASSET_DIR = PACKAGE_DIR.parent if IN_CHECKOUT else PACKAGE_DIR
LOCAL_ADDRESS = "http://127.0.0.1:8000"  # where `serve` starts


def data_dir() -> Path:
    if chosen := os.environ.get("HOWHARD_DATA_DIR"):
        return Path(chosen).expanduser().resolve()
    return PACKAGE_DIR.parent / "data" if IN_CHECKOUT else platformdirs.user_data_path("howhard")


def own_paths(folder: Path) -> list[Path]:
    """What howhard keeps in a data folder. The folder itself may hold other things of the user's."""
    databases = [*sqlite_files(folder / "howhard.sqlite3"), *sqlite_files(folder / "broker.sqlite3")]
    return [*databases, folder / "secret-key", folder / "files", folder / "features", folder / "howhard-tmp"]
