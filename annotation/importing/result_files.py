"""Reading result files and storing them, for the command and the page alike."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from annotation.datasets.results.reading import read_responses
from annotation.datasets.results.records import NAMEABLE, Hints
from annotation.importing.response_summary import ResponseSummary
from annotation.importing.responses import import_responses
from howhard.errors import HowhardError
from howhard.files.text import printable
from howhard.progress import Progress, silent


def import_result_files(
    slug: str, paths: Sequence[Path], options: Mapping[str, Any], store: bool = True, progress: Progress = silent
) -> ResponseSummary:
    """`options` are those of `howhard import_responses`, by their names. Without `store`, it only says."""
    named = {column: header for column in NAMEABLE if (header := options.get(f"{column}_column"))}
    hints = {field.name: options[field.name] for field in fields(Hints) if options.get(field.name) not in (None, "")}
    lab, sitting = (options.get(name, "").strip() for name in ("lab", "sitting"))
    try:
        table = read_responses(paths, Hints(named, **hints))
        return import_responses(
            slug, table, options.get("gate"), lab, sitting, bool(options.get("replace")), store, progress
        )
    except HowhardError as error:
        raise HowhardError(printable(str(error))) from error
