from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.evaluation import arguments
from analysis.evaluation.grading.evaluating import evaluate
from analysis.evaluation.grading.page import misses_table
from analysis.evaluation.html import check_page_destination
from analysis.evaluation.outputs.records import LAYOUTS
from howhard.command import HowhardCommand
from howhard.errors import HowhardError
from howhard.files.atomic import replacing
from howhard.files.csv_export import csv_lines
from howhard.files.destinations import check_destination
from howhard.progress import terminal_progress


class Command(HowhardCommand):
    help = "Show how a detector or a classifier does on the images that are easy and hard for people."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("labels", metavar="LABELS", type=Path, help="a data set, as `import_images` reads it")
        add("predictions", metavar="PREDICTIONS", type=Path, help="the model's file, folder or zip")
        add("second", metavar="SECOND", type=Path, nargs="?", help="another model's, to compare it with")
        form = parser.add_mutually_exclusive_group()
        form.add_argument("--json", action="store_true", help="print every figure as JSON")
        form.add_argument("--html", action="store_true", help="print one page, with each class and the easy misses")
        add("--out", metavar="FILE", type=Path, help="write to this file; .html and .json choose the form")
        add("--misses", metavar="FILE", type=Path, help="also write the easy misses as CSV")
        arguments.add_levels(parser)
        about = "what class numbers mean: ids, from-0, from-1, a file such as data.yaml, or the names as cat,dog"
        add("--classes", metavar="HOW", help=about)
        add("--boxes", choices=LAYOUTS, help="what a box's four numbers are (default: told from the file)")
        arguments.add_shared(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        out, misses = options["out"], options["misses"]
        sources = [options[name] for name in ("labels", "predictions", "second")]
        read = arguments.inputs(*sources, *map(options.get, ("scores", "model", "images")))
        form = ".json" if options["json"] else ".html" if options["html"] else out.suffix.lower() if out else ""
        for path in filter(None, (out, misses)):
            check = check_page_destination if path is out and form == ".html" else check_destination
            check(path, (*read, *filter(None, [arguments.as_path(options["classes"])])))
        if out and misses and out.resolve() == misses.resolve():
            raise HowhardError(f"{out}: --out and --misses need a file each")
        with terminal_progress() as progress:
            named = {name: options[name] for name in (*arguments.SHARED, "levels", "classes", "boxes")}
            result = evaluate(*sources, **named, progress=progress)
        for line in (*result.data["notes"], *result.data["warnings"]):
            self.warn(line)
        text = {".json": result.json, ".html": result.html}.get(form, result.__repr__)()
        if misses:
            _write(misses, "".join(csv_lines(*misses_table(result.data))))
        if out:
            _write(out, f"{text}\n")
        self.stdout.write(repr(result) if out else text)


def _write(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())
