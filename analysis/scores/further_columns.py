"""The columns that came with imported responses, as columns of an export."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from annotation.models import Response, Study
from howhard.files.tables import plain_header

_NEGATIVE = re.compile(r"-\d+(\.\d+)?")


def spread(
    study: Study, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> tuple[list[str], Iterator[Sequence[object]]]:
    """The last cell of each row holds them by name. A namesake of one of our columns gets `further_` before it."""
    holding = Response.objects.filter(enrolment__study=study, further_columns__isnull=False)
    names = sorted(
        {name for each in holding.values_list("further_columns", flat=True).iterator() for name in each or ()}
    )
    headers, ours = list(header[:-1]), set(map(plain_header, header))
    for name in names:
        heading = f"further_{name}" if plain_header(name) in ours else name
        while heading != name and (heading in names or heading in headers):
            heading = f"further_{heading}"
        headers.append(heading)
    return headers, ([*row[:-1], *(_cell((row[-1] or {}).get(name)) for name in names)] for row in rows)


def _cell(text: str | None) -> object:
    """A negative number is no formula, and must stay a number."""
    return Decimal(text) if text and _NEGATIVE.fullmatch(text) else text
