"""Where howhard keeps things on this machine."""

import os
from pathlib import Path

import platformdirs

PACKAGE_DIR = Path(__file__).resolve().parent
IN_CHECKOUT = (PACKAGE_DIR.parent / "manage.py").is_file() and (PACKAGE_DIR.parent / "templates").is_dir()
# The wheel carries templates/ and static/ inside the package.
ASSET_DIR = PACKAGE_DIR.parent if IN_CHECKOUT else PACKAGE_DIR


def data_dir() -> Path:
    if chosen := os.environ.get("HOWHARD_DATA_DIR"):
        return Path(chosen).expanduser().resolve()
    return PACKAGE_DIR.parent / "data" if IN_CHECKOUT else platformdirs.user_data_path("howhard")
