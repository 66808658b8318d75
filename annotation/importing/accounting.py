"""The lines with which an import of a table ends."""

from collections.abc import Iterator, Mapping, Sequence

_MOST_NAMES = 60


def account_of(taken: int, passed_over: Mapping[str, int]) -> Iterator[str]:
    """`passed_over` has the number of rows for each reason."""
    yield f"Took {taken:,} of {_rows(taken + sum(passed_over.values()))}."
    yield from (f"Passed over {_rows(count)} {reason}." for reason, count in passed_over.items() if count)


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(map(repr, names[:_MOST_NAMES])) + f" and {more:,} more" * (more > 0)


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
