"""A data set as it arrives: a folder, one label file, or a zip, which is unpacked for as long as it is needed."""

from collections.abc import Callable
from pathlib import Path
from typing import IO

from annotation.datasets.archive import unpack
from annotation.datasets.reading import read_dataset
from annotation.datasets.records import Dataset, Loss
from annotation.importing.summary import ImportSummary
from howhard.errors import HowhardError
from howhard.files.text import decoding
from howhard.progress import Progress
from howhard.scratch import scratch_folder


def import_path(
    path: Path,
    use: Callable[[Dataset], ImportSummary],
    progress: Progress,
    kind: str | None = None,
    images: Path | None = None,
    encoding: str = "",
) -> ImportSummary:
    if path.suffix.lower() == ".zip" and path.is_file():
        with path.open("rb") as source:
            return import_zip(source, str(path), use, progress, kind, images, encoding)
    with decoding(encoding) as notes:
        dataset = read_dataset(path, progress, kind, images)
    dataset.warnings[:0] = notes
    return use(dataset)


def import_zip(
    source: IO[bytes],
    name: str,
    use: Callable[[Dataset], ImportSummary],
    progress: Progress,
    kind: str | None = None,
    images: Path | None = None,
    encoding: str = "",
) -> ImportSummary:
    """`name` is what the user calls the zip, and stands for the folder in all that they are told."""
    with scratch_folder() as folder:
        try:
            with decoding(encoding) as notes:
                damaged = unpack(source, name, folder, progress)
                dataset = read_dataset(folder, progress, kind, images)
            dataset.warnings[:0] = notes
            for line in damaged:
                dataset.pass_over(Loss.PACKED_FILE, line)
            summary = use(dataset)
        except HowhardError as error:
            raise HowhardError(str(error).replace(str(folder), name)) from error
    return ImportSummary(summary.lines, [line.replace(str(folder), name) for line in summary.warnings])
