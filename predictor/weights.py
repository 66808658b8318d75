"""Finding a backbone's weights: in a folder, in the download cache, or on Hugging Face."""

import hashlib
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from howhard.errors import HowhardError
from predictor.backbone_spec import DEFAULT_BACKBONE, EDGE_BACKBONE, SUGGESTED_BACKBONES, TEXT_MODEL, BackboneSpec
from predictor.downloads import is_damaged, is_of_commit, noted_commit

_FILES = ["config.json", "model.safetensors"]
_BUNDLED_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
"""Also the default for its backbone, so that one download serves everything, offline too."""
_REVISIONS = {DEFAULT_BACKBONE: _BUNDLED_REVISION, TEXT_MODEL: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"}


def pin(spec: BackboneSpec) -> BackboneSpec:
    """The spec with its revision filled in, so that a model trained now finds the same weights later."""
    if spec.backbone == EDGE_BACKBONE:
        return spec
    folder = weights_folder(spec)
    if not Path(spec.backbone).is_dir():
        return replace(spec, revision=folder.name)
    commit = _BUNDLED_REVISION if spec.backbone == DEFAULT_BACKBONE else noted_commit(folder / _FILES[0])
    if spec.backbone in SUGGESTED_BACKBONES and all(is_of_commit(folder / name, commit) for name in _FILES):
        return replace(spec, revision=commit)  # it stands in for the download, so the model is the same, and travels
    return replace(spec, backbone=str(folder), revision=_hash_of_weights(folder))


def is_at_hand(spec: BackboneSpec) -> bool:
    """Whether a pinned backbone can be loaded with no download."""
    from huggingface_hub import try_to_load_from_cache

    if spec.backbone == EDGE_BACKBONE or Path(spec.backbone).is_dir():
        return True
    return all(isinstance(try_to_load_from_cache(spec.backbone, name, revision=spec.revision), str) for name in _FILES)


def backbone_files(name: str) -> list[Path]:
    """The files that are read of a backbone that is given as a folder."""
    return [Path(name, file) for file in _FILES] if Path(name).is_dir() else []


def weights_folder(spec: BackboneSpec, also: Sequence[str] = ()) -> Path:
    """`also` names further files that it must hold."""
    files = [*_FILES, *also]
    if not Path(spec.backbone).is_dir():
        if Path(spec.backbone).is_absolute():
            raise HowhardError(f"{spec.backbone}: the backbone's folder is not there; put it, or a link to it, there")
        return _download(spec, files)
    folder = Path(spec.backbone).resolve()
    if not _is_whole(folder, files):
        raise HowhardError(f"{folder}: a backbone's folder must hold {' and '.join(files)}")
    if len(spec.revision) == len(_BUNDLED_REVISION):  # a commit: the folder stands in for the download of its name
        if not all(is_of_commit(folder / name, spec.revision) for name in _FILES):
            raise HowhardError(
                f"{folder}: this is not known to be the revision that the model was trained with; move it away, or run "
                f"hf download {spec.backbone} {' '.join(_FILES)} --revision {spec.revision} --local-dir {spec.backbone}"
            )
    elif spec.revision and spec.revision != _hash_of_weights(folder):
        raise HowhardError(f"{folder}: these are not the weights that the model was trained with")
    return folder


def read_config(folder: Path) -> dict[str, Any]:
    """A backbone's `config.json`. That of a timm model has the key `architecture`."""
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except ValueError as error:
        raise HowhardError(f"{folder / 'config.json'}: this is not JSON") from error
    return config if isinstance(config, dict) else {}


def _download(spec: BackboneSpec, files: list[str]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    _clear_killed_downloads(spec.backbone)
    cause = f"it has no {' and '.join(files)}"
    revision = spec.revision or _REVISIONS.get(spec.backbone)
    damaged: list[Path] = []
    for cached_only in (True, False):
        try:
            folder = snapshot_download(
                spec.backbone,
                revision=revision,
                allow_patterns=files,
                local_files_only=cached_only,
                force_download=bool(damaged),
            )
        except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
            cause = type(error).__name__
            continue
        damaged = [file for name in files if (file := Path(folder, name)).is_file() and is_damaged(file)]
        if _is_whole(Path(folder), files) and not damaged:
            return Path(folder)
    if damaged:
        raise HowhardError(
            f"{damaged[0]}: the file is damaged, and could not be downloaded again from huggingface.co; "
            "check the network, or put a whole copy there"
        )
    raise HowhardError(
        f"the backbone {spec.backbone} could not be downloaded from huggingface.co ({cause}); "
        "check its name and the network: it is downloaded once, on first use"
    )


def _clear_killed_downloads(backbone: str) -> None:
    """The hub's client starts each download under a new name. Other models in its cache are not ours to tidy."""
    from huggingface_hub import constants

    blobs = Path(constants.HF_HUB_CACHE, f"models--{backbone.replace('/', '--')}", "blobs")
    with suppress(OSError):  # the cache may be read-only
        for part in blobs.glob("*.incomplete"):
            if part.stat().st_mtime < time.time() - 24 * 3600:
                part.unlink()


def _is_whole(folder: Path, files: Sequence[str]) -> bool:
    return all((folder / name).is_file() for name in files)


def _hash_of_weights(folder: Path) -> str:
    with (folder / "model.safetensors").open("rb") as weights:
        return hashlib.file_digest(weights, "sha256").hexdigest()
