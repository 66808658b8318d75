"""The rows of a table of scores, matched to images with no database."""

from annotation.datasets.ids import IdMatcher
from howhard.files.tables import Row, score_of


def match_scores(rows: list[Row], matcher: IdMatcher) -> tuple[dict[str, float], list[Row], list[Row]]:
    """The scores by image, the rows with no score, and the rows with an unknown image."""
    scores: dict[str, float] = {}
    line_of: dict[str, int] = {}
    empty, unknown = [], []
    for row in rows:
        if (score := score_of(row)) is None:
            empty.append(row)
        elif (name := matcher.match(row)) is None:
            unknown.append(row)
        elif scores.setdefault(name, score) != score:
            raise row.error(f"the image {name} has another score on line {line_of[name]}")
        else:
            line_of[name] = row.line
    return scores, empty, unknown
