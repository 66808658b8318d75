"""Checking the files that came from Hugging Face, which its client trusts once they are there."""

import hashlib
from pathlib import Path

_KNOWN_HASHES = {  # of the bundled models' backbone, so that it is checked in a cache without links too
    "ed25f3a31f01632728cabb09d1542f84ab7b0056/config.json": "5664b325e6258d3960fad8c4c1cff958f3cc2272",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056/model.safetensors": (
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
    ),
}


def is_damaged(file: Path) -> bool:
    """A snapshot's file links to a blob that is named by its SHA-256 or, if it is small, by git's hash of it."""
    linked = file.readlink().name if file.is_symlink() else ""
    expected = _KNOWN_HASHES.get(f"{file.parent.name}/{file.name}", linked)
    return len(expected) in (40, 64) and not _has_hash(file, expected)


def is_of_commit(file: Path, commit: str) -> bool:
    """For a file outside the cache. `hf download --local-dir` notes each one's commit and hash in a hidden folder."""
    if known := _KNOWN_HASHES.get(f"{commit}/{file.name}"):
        return _has_hash(file, known)
    return len(noted := _note_on(file)) >= 2 and noted[0] == commit and _has_hash(file, noted[1])


def noted_commit(file: Path) -> str:
    return next(iter(_note_on(file)), "")


def _note_on(file: Path) -> list[str]:
    note = file.parent / ".cache" / "huggingface" / "download" / f"{file.name}.metadata"
    return note.read_text(errors="replace").split() if note.is_file() else []


def _has_hash(file: Path, expected: str) -> bool:
    digest = hashlib.sha256() if len(expected) == 64 else hashlib.sha1(b"blob %d\0" % file.stat().st_size)
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: digest).hexdigest() == expected
