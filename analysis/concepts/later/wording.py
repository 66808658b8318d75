"""A result in words and as a table, for the pages and the command."""

from collections.abc import Collection
from typing import Any

from predictor.concepts.held_out import (
    DEPTH,
    LEARNED,
    LEAST_CLICKS,
    LEAST_LATER,
    MOST_CLICKED,
    NO_CLICK,
    Comparison,
    over_queries,
)

ORDERS = {LEARNED: "Learned from clicks", MOST_CLICKED: "Most clicked first", NO_CLICK: "Before any click"}
VIEWS = {"all": "All photos", "new": "Photos with no earlier click"}
_RIVALS = {MOST_CLICKED: "putting the most clicked photos first", NO_CLICK: "the order before any click"}
METHOD = (
    "The ranking learns from the first two thirds of the clicks on a query, and is tested on the last third. "
    f"The figure, nDCG@{DEPTH}, is 1 if the photos that people went on to click stand first, "
    f"the most clicked at the top, and 0 if none is among the first {DEPTH}. In brackets are 95% intervals. "
    "Before any click, search goes by the labels or by text search, and without those by chance."
)
CAUTION = (
    "People click what they are shown. That favours the order that they saw, and so the most clicked photos; "
    "among photos with no earlier click, counting clicks has nothing to go by."
)
AT_RANDOM = "Totals with no time have no earlier and later, so their clicks were dealt to the two sides at random."


def described(result: dict[str, Any]) -> dict[str, Any]:
    notes = [METHOD, *[AT_RANDOM] * result["at_random"], *[CAUTION] * bool(result["all"])]
    if result["all"] and "queries" in result["all"]:
        notes.insert(0, "Each column is a mean over the queries that have enough clicks for it.")
    return {"answer": _answer(result), "table": _table(result), "notes": notes}


def mean_of(results: Collection[dict[str, Any]]) -> dict[str, Any]:
    """Over queries. Its `clicks` are those of the query that has most."""
    means = {view: over_queries([each[view] for each in results if each[view]]) for view in VIEWS}
    most = max((each["clicks"] for each in results), default=0)
    return {**means, "clicks": most, "at_random": any(each["at_random"] for each in results)}


def of_too_few(clicks: int) -> dict[str, Any]:
    return {"clicks": clicks, "at_random": False, "all": None, "new": None}


def by_order(result: dict[str, Any]) -> list[tuple[str, str]]:
    """On all photos. Empty where the clicks are too few."""
    return [_cell(result["all"]["ndcg"][order]) for order in ORDERS] if result["all"] else []


def _answer(result: dict[str, Any]) -> str:
    """Of one query, or of the mean over queries."""
    if not result["all"]:
        return _too_few(result["clicks"])
    leads = result["all"]["lead"]
    verdicts = ", and ".join(_verdict(leads[order], order) for order in (NO_CLICK, MOST_CLICKED))
    said = f"On later clicks, the learned ranking is {verdicts}."
    if not result["new"]:
        return f"{said} Too few later clicks were on photos with no earlier one to judge those."
    return f"{said} Among photos with no earlier click, it is {_verdict(result['new']['lead'][NO_CLICK], NO_CLICK)}."


def _too_few(clicks: int) -> str:
    if clicks >= LEAST_CLICKS:
        return f"There are too few clicks to tell: a query needs some earlier ones, and {LEAST_LATER} later ones."
    return f"There are too few clicks to tell: {clicks} so far, where a query needs {LEAST_CLICKS}."


def _table(result: dict[str, Any]) -> dict[str, Any]:
    """A row an order and then one a lead, with a column for each view that has enough clicks."""
    views: dict[str, Comparison] = {title: result[view] for view, title in VIEWS.items() if result[view]}
    rows = [
        (title, [each["ndcg"].get(order, each["ndcg"][NO_CLICK]) for each in views.values()], "")
        for order, title in ORDERS.items()
    ]
    rows += [
        (
            f"Lead over “{ORDERS[order]}”",
            [each["lead"].get(order, each["lead"][NO_CLICK]) for each in views.values()],
            "+",
        )
        for order in _RIVALS
    ]
    return {
        "columns": [(title, _basis(each)) for title, each in views.items()],
        "rows": [(title, [_cell(each, sign) for each in figures]) for title, figures, sign in rows],
    }


def _basis(compared: Comparison) -> str:
    count = compared.get("queries")
    return f"{compared['clicks']:,} later clicks" + (f", {count} quer{'ies' if count > 1 else 'y'}" if count else "")


def _cell(figure: dict[str, float], sign: str = "") -> tuple[str, str]:
    """An order in which all photos tie has no interval: it gives the same whatever is clicked."""
    interval = f"({figure['low']:{sign}.3f} to {figure['high']:{sign}.3f})"
    return f"{figure['mean']:{sign}.3f}", interval if figure["low"] < figure["high"] else ""


def _verdict(lead: dict[str, float], order: str) -> str:
    how = "better than" if lead["low"] > 0 else "worse than" if lead["high"] < 0 else "not clearly different from"
    return f"{how} {_RIVALS[order]}"
