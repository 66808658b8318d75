import json
from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from analysis.report import build_report
from annotation.studies import find_study
from howhard.command import StudyCommand
from howhard.filters import figure


class Command(StudyCommand):
    help = "Print the figures of a study's dashboards."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--json", action="store_true", help="all of them, for programs")

    def handle(self, *args: Any, study: str, **options: Any) -> None:
        report = build_report(find_study(study))
        self.stdout.write(
            json.dumps(report, indent=2, allow_nan=False) if options["json"] else "\n".join(_lines(report))
        )


def _lines(report: dict[str, Any]) -> Iterator[str]:
    marked = " (simulated annotators)" if report["simulated"] else ""
    yield f"{report['study']}{marked}: {report['images']:,} images, {report['images_with_file']:,} with a file"
    yield "Trusted answers: {answers_counted:,} of {answers_wanted:,}".format(**report["progress"])
    if agreement := report["agreement"]:
        yield "Agreement: tau {mean:.3f} +- {sd:.3f} among {annotators} people on {images} images".format(**agreement)
    if not (scores := report["scores"]):
        yield "No scores yet."
        return
    yield f"Scores: mean {figure(scores['mean'])}, SD {figure(scores['sd'])}, from {report['score_set']['name']}"
    if predictor := report["predictor"]:
        yield f"Predictor: test tau {figure(predictor['test_tau'])}, from {predictor['scores']}"
    yield "\nKendall's tau of each image property"
    yield from (f"  {figure(row['tau']):>7}  {name}" for name, row in report["properties"].items())
    yield "\nMean score of each class"
    yield from (f"  {figure(row['score']):>7}  {name} ({row['images']:,})" for name, row in report["classes"].items())
