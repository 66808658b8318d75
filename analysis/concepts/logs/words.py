"""The words by which logs say that a photo was clicked, or only shown. Patterns match plain headers."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from analysis.concepts.logs.times import is_date
from howhard.files.tables import plain_header

_ON = "(search|serp)?(result|item|image|photo|product|thumbnail|object|hit)?s?"
CLICK = re.compile(
    rf"(on)?{_ON}(click(ed|s)?|clickthrough|tap(ped)?|select(ed)?)(on)?{_ON}(content)?(ids)?(aftersearch)?"
)
IMPRESSION = re.compile(
    rf"{_ON}(impressions?|imp|shown?|display(ed)?|seen|served|exposure|skip(ped)?|not?click(ed)?|unclicked){_ON}"
    "|viewitemlist"
)
VIEW = re.compile(rf"{_ON}view(ed|s)?{_ON}(ids)?")
CONVERSION = re.compile(rf"{_ON}(download|purchase|buy|order|addtocart|like|save|open|conversion|license)e?d?{_ON}")
MAY_SAY_CLICKED = re.compile(
    r"(?!.*((prev|double|right|not|no|un)click|(id|pos|position|rank|index)$)).*click.*|(is|was)?(label|relevant|selected|chosen)"
)
_FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n", "falsch", "faux", "falso"), False),
}


def is_flag(cell: str) -> bool:
    return cell.lower() in _FLAGS


def is_known_event(values: Iterable[str]) -> bool:
    return any(CLICK.fullmatch(each) or IMPRESSION.fullmatch(each) for each in map(plain_header, values))


def listed_in(cell: str) -> list[str]:
    """The items of a JSON list, or else the cell itself."""
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return [str(each) for each in json.loads(cell.replace("'", '"') if cell.startswith("['") else cell)]
    return [cell] if cell else []


def flag_of(cell: str) -> bool | None:
    if (flag := _FLAGS.get(cell.lower())) is not None:
        return flag
    if IMPRESSION.fullmatch(word := plain_header(cell)) or cell == "-1":
        return False
    is_click = word == "x" or CLICK.fullmatch(word) or is_date(cell) or cell.isdecimal()
    return True if is_click else None


def says_not_clicked(name: str, value: object) -> bool:
    if isinstance(value, str) and re.search("action|event|type|kind", name.lower()):
        return bool(IMPRESSION.fullmatch(plain_header(value)))
    return (
        bool(re.fullmatch("(is|was|has|did)?click(ed|s)?", plain_header(name)))
        and _FLAGS.get(str(value).lower()) is False
    )
