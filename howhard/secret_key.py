import secrets
from pathlib import Path

from filelock import FileLock

from howhard.files.atomic import replacing
from howhard.files.private import OWNER_ONLY


def kept_secret_key(folder: Path) -> str:
    """Generated on the first start, and readable by its owner alone."""
    path = folder / "secret-key"
    if not path.exists():
        with FileLock(folder / "secret-key.lock"):
            if not path.exists():
                with replacing(path, mode=OWNER_ONLY) as stream:
                    stream.write(secrets.token_urlsafe(64).encode())
    return path.read_text().strip()
