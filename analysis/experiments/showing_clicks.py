"""The click experiment as plots and tables, and as lines of text. Each of its panels has an axis of its own."""

from collections.abc import Iterator
from typing import Any

from analysis.charts import figure
from analysis.experiments.showing import banded_lines
from predictor.experiments.clicks.findings import CONTROL, END, NOISE, START, WEIGHTED

_ABOUT = {
    END: "The batch SVMs get all clicks at once; the fuzzy one weights each image by its clicks.",
    START: "How soon each way of choosing negatives gives a useful detector.",
    NOISE: "The least clicked images are dropped first. Of those kept, the share that is wrong is {}.",
    WEIGHTED: "Online, with each click weighted by its image's predicted difficulty.",
    CONTROL: "The same, from an emulator in which easy images are not clicked more.",
}


def panels(result: dict[str, Any]) -> list[dict[str, Any]]:
    shown, wrong = [], ", ".join(f"{share:.0%}" for share in result["wrong_images"])
    for title, lines in result["curves"].items():
        x, x_title = result["axes"][title]["x"], result["axes"][title]["title"]
        columns = [f"{value:.0%}" if title == NOISE else str(value) for value in x]
        axis = {"tickvals": x, "ticktext": columns, "type": "linear" if title == NOISE else "log"}
        measure = "nDCG@100" if title in (START, NOISE) else "nDCG"
        rows = [
            (name, [(mean, high - mean) for mean, high in zip(line["mean"], line["high"], strict=True)])
            for name, line in lines.items()
        ]
        shown.append(
            {
                "title": title,
                "about": _ABOUT[title].format(wrong),
                "measure": measure,
                "x_title": x_title,
                "columns": columns,
                "rows": rows,
                "chart": figure(banded_lines(x, lines), x_title, measure, showlegend=True, height=360, xaxis=axis),
            }
        )
    return shown


def difference(claim: dict[str, Any]) -> str:
    return "{mean:+.4f} ({low:+.4f} to {high:+.4f})".format(**claim)


def as_lines(result: dict[str, Any]) -> Iterator[str]:
    yield (
        f"{result['settings']['repeats']} streams of about {result['clicks']:,.0f} "
        f"{'emulated clicks, made by a program' if result['emulated'] else 'logged clicks'}; "
        f"means over {len(result['classes'])} classes on {result['split']['test']:,} held-out photos, "
        "with 95% intervals."
    )
    yield f"Difficulty is from {result['difficulty']}."
    if result["simulated"]:
        yield "The study's scores are from simulated annotators, not from people."
    for panel in panels(result):
        yield f"\n{panel['title']}: {panel['measure']}\n{panel['about']}"
        yield f"  {panel['x_title']:<29}" + "".join(f"{column:>13}" for column in panel["columns"])
        for name, cells in panel["rows"]:
            yield f"  {name:<29}" + "".join(f"{mean:7.3f}±{half:.3f}" for mean, half in cells)
    yield "\nFindings, as differences in nDCG@100"
    for claim in result["findings"]:
        yield f"  {claim['claim']}: {claim['verdict']}, {difference(claim)}"
