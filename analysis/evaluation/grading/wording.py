"""An evaluation's figures in sentences, and as text for a terminal."""

from typing import Any

METRICS = {"ap": "AP", "ap50": "AP50", "accuracy": "accuracy"}
Data = dict[str, Any]


def metrics_of(data: Data) -> list[str]:
    """The headline one first."""
    return [metric for metric in METRICS if metric in data["overall"]]


def models_of(data: Data) -> list[Data]:
    return [data, data["second"]] if "second" in data else [data]


def summary(data: Data) -> list[str]:
    metric = metrics_of(data)[0]
    lines = [_about_fall(model, metric) for model in models_of(data)]
    if "second" in data and data["difference"]["overall"][metric] is not None:
        lines.append(_about_difference(data, metric))
    return lines


def about_like_for_like(model: Data) -> str:
    if not (found := model["like_for_like"]):
        return ""
    equal = f"At equal {'object ' * (found['equal_in'] != 'class')}{found['equal_in']}"
    if found["remaining"] is None:
        return f"{equal} there is no figure: the easiest and the hardest images have too few objects that are alike."
    if found["share"] is None:
        return f"{equal}, the fall is {with_interval(found, 'remaining')}."
    low, high = found["share_interval"]
    share = f"{found['share']:.0%} of the fall remains ({low:.0%} to {high:.0%})"
    return (
        f"{equal}, {'these images cannot tell how much of the fall remains' if low < 0 and high > 1 else share}: "
        f"counted object by object, it goes from {with_interval(found, 'fall')} to {with_interval(found, 'remaining')}."
    )


def with_interval(row: Data, name: str, decimals: int = 3) -> str:
    if row[name] is None:
        return "none"
    value, *ends = (f"{number:z.{decimals}f}" for number in (row[name], *(row[f"{name}_interval"] or ())))
    return f"{value} ({' to '.join(ends)})" if ends else value


def as_text(data: Data) -> str:
    metrics, lines = metrics_of(data), [*data["summary"], data["scores"]["about"], "In brackets: 95% intervals."]
    for model in models_of(data):
        lines += ["", *_table(model["model"], model, metrics), *filter(None, [about_like_for_like(model)])]
        examples = ", ".join(miss["image"] for miss in model["easy_misses"][:5])
        count = f"{len(model['easy_misses']):,} of the {model['levels'][0]['images']:,} easiest images"
        lines.append(f"Easy misses: it fails on {count}{f', such as {examples}' if examples else ''}.")
    if "second" in data:
        lines += ["", *_table("first minus second", data["difference"], metrics)]
    return "\n".join([*lines, "", "--html shows each class and draws the easy misses; --misses FILE lists them."])


def _about_fall(model: Data, metric: str) -> str:
    subject = f"The {METRICS[metric]} of {model['model']}"
    if not model["fall"] or model["fall"][metric] is None:
        return f"{subject} is {with_interval(model['overall'], metric, 2)}."
    easy, hard = model["levels"][0][metric], model["levels"][-1][metric]
    low, high = model["fall"][f"{metric}_interval"] or (0, 0)
    ends = f"{easy:.2f} on the easiest images", f"{hard:.2f} on the hardest"
    change = with_interval(model["fall"], metric, 2).replace("(", "(95% interval ")
    if low > 0:
        return f"{subject} falls from {ends[0]} to {ends[1]}, by {change}."
    if high < 0:
        rise = f"{hard - easy:.2f} (95% interval {-high:.2f} to {-low:.2f})"
        return f"{subject} rises from {ends[0]} to {ends[1]}, by {rise}."
    return f"{subject} is {ends[0]} and {ends[1]}: a difference of {change}, which may be chance."


def _about_difference(data: Data, metric: str) -> str:
    first, second, difference = data["model"], data["second"]["model"], data["difference"]
    low, high = difference["overall"][f"{metric}_interval"] or (0, 0)
    verdict = f"{first} is better" if low > 0 else f"{second} is better" if high < 0 else "neither is surely better"
    line = f"Over all images {verdict}: the first minus the second is {with_interval(difference['overall'], metric)}."
    if difference["fall"] and (interval := difference["fall"][f"{metric}_interval"]):
        steeper = first if interval[0] > 0 else second if interval[1] < 0 else ""
        line += f" {steeper} loses more on hard images." if steeper else " Neither surely loses more on hard images."
    return line


def _table(title: str, section: Data, metrics: list[str]) -> list[str]:
    rows = [[title, "images", *(METRICS[metric] for metric in metrics)]]
    for row in (*section["levels"], *[section["overall"]] * (len(section["levels"]) > 1)):
        rows.append([row["name"], f"{row['images']:,}", *(with_interval(row, metric) for metric in metrics)])
    if section["fall"]:
        rows.append(["fall", "", *(with_interval(section["fall"], metric) for metric in metrics)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows]
