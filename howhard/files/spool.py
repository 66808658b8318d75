"""A list that is kept on disk."""

import marshal
import tempfile
import weakref
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any


class Spool:
    """Of numbers, texts and their plain containers. Its file has no name, so a kill leaves nothing behind."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts = array("Q", [0])

    def append(self, value: Any) -> None:
        """Not once reading has begun."""
        self._starts.append(self._starts[-1] + self._file.write(marshal.dumps(value)))

    def __getitem__(self, index: int) -> Any:
        self._file.seek(start := self._starts[index])
        return marshal.loads(self._file.read(self._starts[index + 1] - start))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        return len(self._starts) - 1
