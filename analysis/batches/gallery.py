"""What the Predict page shows of a batch."""

import json
import math
from collections.abc import Mapping
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Case, Count, F, Max, Min, Q, Sum, When

from analysis.batches.models import Batch, BatchPhoto
from analysis.batches.scorers import Scorer
from predictor.inference import MANY_UNFAMILIAR

PER_PAGE = 48
ORDERS = {"easiest": "Easiest first", "hardest": "Hardest first", "unfamiliar": "Unfamiliar only"}


def gallery(batch: Batch, scorer: Scorer, query: Mapping[str, Any]) -> dict[str, Any]:
    """A photo that another model scored is shown as waiting, and with nothing of that model's."""
    done = Q(scored_by=scorer.key)
    scored = done & ~Q(score=None)
    totals = batch.photos.aggregate(
        photos=Count("pk"),
        bytes=Sum("size", default=0),
        scored=Count("pk", filter=scored),
        waiting=Count("pk", filter=~done),
        of_another=Count("pk", filter=~done & ~Q(scored_by="")),
        judged=Count("unfamiliar", filter=scored),
        unfamiliars=Count("pk", filter=scored & Q(unfamiliar=True)),
        least=Min("low", filter=scored, default=0),
        most=Max("high", filter=scored, default=0),
    )
    order = query.get("order") if query.get("order") in ORDERS else "easiest"
    photos = batch.photos.exclude(done & Q(score=None)).annotate(current=Case(When(scored, then="score")))
    if order == "unfamiliar":
        photos = photos.filter(scored, unfamiliar=True)
    by_score = F("current").desc(nulls_last=True) if order == "hardest" else F("current").asc(nulls_last=True)
    page = Paginator(photos.order_by(by_score, "pk").defer("embedding"), PER_PAGE).get_page(query.get("page"))
    middle = batch.photos.filter(scored).order_by("score").only("details")[totals["scored"] // 2 :].first()
    largest = max(abs(totals["least"]), abs(totals["most"])) or 1
    return {
        "totals": totals,
        "typical": middle and middle.details["in_words"],
        "many_unfamiliar": totals["unfamiliars"] > MANY_UNFAMILIAR * totals["judged"],
        "damaged": batch.photos.filter(done, score=None).order_by("pk").only("batch", "path", "problem"),
        "orders": ORDERS,
        "order": order,
        "page": page,
        "cards": [_card(photo, photo.current is not None, totals["least"], totals["most"]) for photo in page],
        "decimals": min(6, max(0, 2 - math.floor(math.log10(largest)))),
    }


def _card(photo: BatchPhoto, is_scored: bool, least: float, most: float) -> dict[str, Any]:
    card = {"pk": photo.pk, "name": photo.name, "path": photo.path}
    if not is_scored:
        return card
    values: dict[str, Any] = {"score": photo.score, "low": photo.low, "high": photo.high}
    at = {name: 100 * (value - least) / (most - least or 1) for name, value in values.items()}
    return {
        **card,
        **photo.details,
        "is_scored": True,
        "score": photo.score,
        "interval": (photo.low, photo.high),
        "unfamiliar": photo.unfamiliar,
        "heat": photo.details["heat"] and json.dumps(photo.details["heat"], separators=(",", ":")),
        "bar": {name: f"{value:.1f}%" for name, value in at.items()},
    }
