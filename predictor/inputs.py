"""From whatever holds photos to named sources, one at a time. Tensors and data sets are known by how they behave."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from numbers import Number
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import Image

from howhard.errors import HowhardError
from howhard.files import photos
from predictor.features import Source

PhotoLike = str | os.PathLike[str] | Image.Image | np.ndarray | bytes | BinaryIO | Mapping[str, Any] | tuple[Any, ...]
"""Or a torch tensor."""
_PATH = str | os.PathLike
_BYTES = bytes | bytearray | memoryview
_USUAL_COLUMNS = ("image", "img")
_ROUNDING = 1e-3


class NamedPhoto(NamedTuple):
    image: str
    """Its id in the results."""
    location: str
    """How a message names it."""
    source: Source


class _File(str):
    """A path that is its own source. A `Path` for each of 100,000 files would take several times the memory."""

    __slots__ = ()

    def __call__(self) -> bytes:
        return photos.read_photo(Path(self))


def as_many(given: Any) -> Iterable[PhotoLike]:
    """What a caller gave, as several photos, pairs, rows or batches."""
    if isinstance(given, np.ndarray) and given.ndim == 1:  # of paths
        return given
    if hasattr(given, "iloc") and given.ndim == 2:  # it would give its columns' names
        raise HowhardError("a DataFrame is no photo; give its column of paths or of images, such as table['path']")
    if _is_photo(given) or isinstance(given, Mapping) or _is_lone_pair(given):
        return [given]
    if isinstance(given, Iterable):
        return given
    if hasattr(given, "__getitem__") and hasattr(given, "__len__"):  # a torch data set need not stop at its end
        return (given[at] for at in range(len(given)))
    return [given]


def name_photos(inputs: Iterable[PhotoLike], warn: Callable[[str], None] = warnings.warn) -> list[NamedPhoto]:
    """Expand folders and give each photo its id. Files whose ids would clash are named by their whole paths."""
    named = list(each_photo(inputs, warn))
    uses = Counter(photo.image for photo in named)
    return [photo._replace(image=str(photo.location)) if uses[photo.image] > 1 else photo for photo in named]


def each_photo(inputs: Iterable[PhotoLike], warn: Callable[[str], None]) -> Iterator[NamedPhoto]:
    """As they are asked for, with ids that may clash. A photo without a path is named by its position."""
    position = 0
    for item in inputs:
        try:
            for found in _unpacked(item):
                if isinstance(found, Path):
                    yield from _name_files(found, warn)
                else:
                    yield NamedPhoto(str(position), f"image {position}", found)
                position += 1
        except _NoPhoto as error:
            raise HowhardError(f"image {position}: {error}") from None


class _NoPhoto(Exception):
    pass


def _unpacked(item: Any) -> Iterator[Path | Source]:
    if isinstance(item, _PATH):
        yield Path(item)
    elif isinstance(item, Mapping):
        yield from _of_row(item)
    elif isinstance(item, tuple | list) and item:
        is_pair = isinstance(item, tuple) and len(item) == 2
        is_batch = not is_pair and all(map(_is_photo, item)) and len({getattr(one, "ndim", 0) for one in item}) == 1
        yield from _of_batch(item if is_batch or isinstance(item[0], Mapping) else item[0])
    elif _is_tensor(item):
        yield from map(_of_tensor, item if item.ndim == 4 else [item])
    elif isinstance(item, np.ndarray):
        yield from map(_of_array, item if item.ndim == 4 else [item])
    elif isinstance(item, Image.Image):
        yield _loaded(item)
    elif isinstance(item, _BYTES):
        yield partial(bytes, bytes(item))
    elif hasattr(item, "read"):
        yield partial(bytes, _contents(item))
    else:
        raise _NoPhoto(
            f"{type(item).__name__} is no photo; give paths, bytes, open files, PIL images, arrays, tensors, "
            "(image, label) pairs or rows with an image"
        )


def _of_batch(held: Any) -> Iterator[Path | Source]:
    for one in held if isinstance(held, tuple | list) else [held]:
        yield from _unpacked(one)


def _of_row(row: Mapping[str, Any]) -> Iterator[Source]:
    """A row always gives a result, under its position, so that the results line up with the data set."""
    if _is_cell(row):
        held = row["bytes"] or row["path"]
    else:
        usual = [name for name in _USUAL_COLUMNS if name in row]
        columns = usual or [name for name, value in row.items() if _is_cell(value) or _holds_pixels(value)]
        if len(columns) != 1:
            raise _NoPhoto(f"cannot tell which of {', '.join(map(str, row))} is the photo; give that column or split")
        held = row[columns[0]]
    for one in held if isinstance(held, list) else [held]:
        for found in _unpacked(one) if one is not None else [partial(_refuse, "the row has no photo")]:
            yield _File(found) if isinstance(found, Path) else found


def _of_tensor(tensor: Any) -> Image.Image:
    tensor = tensor.detach().cpu()
    values = (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    if values.ndim == 3 and values.shape[0] in (1, 3, 4):
        values = values.transpose(1, 2, 0)
    if not values.size or not (values.ndim == 2 or (values.ndim == 3 and values.shape[2] in (1, 3, 4))):
        raise _NoPhoto(f"a tensor must be shaped (3, height, width), or be a batch of such, not {tuple(tensor.shape)}")
    if tensor.is_floating_point():
        if not -_ROUNDING <= values.min() <= values.max() <= 1 + _ROUNDING:
            raise _NoPhoto(
                f"the tensor's values run from {values.min():.3g} to {values.max():.3g}, as if normalised; "
                "give floats from 0 to 1, from before Normalize, or uint8"
            )
        values = (values * 255).round().clip(0, 255).astype(np.uint8)
    if values.dtype != np.uint8:
        raise _NoPhoto(f"a tensor must hold uint8, or floats from 0 to 1, not {values.dtype}")
    return _of_array(values[..., 0] if values.shape[2:] == (1,) else values)


def _of_array(array: np.ndarray) -> Image.Image:
    if array.dtype != np.uint8 or not array.size or not (array.ndim == 2 or array.shape[2:] in ((3,), (4,))):
        raise _NoPhoto("an array must be uint8, shaped (height, width) or (height, width, 3)")
    return Image.fromarray(array.copy())  # its owner may fill it again before it is scored


def _loaded(image: Image.Image) -> Source:
    try:
        image.load()  # here, because decoding threads cannot share an open file
    except OSError as error:
        return partial(_refuse, f"the file is damaged ({error})")
    return image


def _contents(file: Any) -> bytes:
    if hasattr(file, "encoding"):
        raise _NoPhoto("the file is open as text; open it with 'rb'")
    if getattr(file, "closed", False):
        raise _NoPhoto("the file is closed")
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)  # one that has just been written, or scored, stands at its end
    return file.read()


def _refuse(cause: str) -> bytes:
    raise photos.DamagedPhoto(cause)


def _name_files(path: Path, warn: Callable[[str], None]) -> list[NamedPhoto]:
    if not path.exists():
        raise HowhardError(f"{path}: no such file or folder")
    folder, files = (path, photos.photos_below(path, warn)) if path.is_dir() else (path.parent, [path])
    return [NamedPhoto(photos.image_id(file, folder), location := _File(file), location) for file in files]


def _is_tensor(item: Any) -> bool:
    return hasattr(item, "is_floating_point")


def _is_cell(item: Any) -> bool:
    """As Hugging Face keeps an image that it has not decoded."""
    return isinstance(item, Mapping) and item.keys() == {"bytes", "path"}


def _holds_pixels(item: Any) -> bool:
    return isinstance(item, Image.Image | _BYTES) or getattr(item, "ndim", 0) >= 3


def _is_photo(item: Any) -> bool:
    is_array = (_is_tensor(item) or isinstance(item, np.ndarray)) and item.ndim >= 2
    return is_array or isinstance(item, _PATH | Image.Image | _BYTES) or hasattr(item, "read")


def _is_lone_pair(given: Any) -> bool:
    """`dataset[0]` or a loader's batch, as against two photos."""
    if not (isinstance(given, tuple | list) and len(given) == 2 and _is_photo(given[0])):
        return False
    image, label = given
    if isinstance(given, tuple) and isinstance(label, str):
        return not isinstance(image, _PATH) and not Path(label).suffix and not Path(label).exists()
    if isinstance(given, tuple) and isinstance(label, Mapping | list):
        return not _is_cell(label) and not any(name in label for name in _USUAL_COLUMNS)
    return isinstance(label, Number) or getattr(label, "ndim", 2) < 2
