"""What one cell of a result file holds."""

import html
import re
from functools import lru_cache
from urllib.parse import unquote

from howhard.files.cells import MISSING, is_number, plain_number

YES_NO = {"yes": True, "y": True, "present": True, "no": False, "n": False, "absent": False}
TIME_OUT_WORDS = ("timeout", "timed out", "time out", "too slow", "no response", "noresponse", "no answer")
MARK_WORDS = dict.fromkeys(
    ("correct", "right", "hit", "cr", "correct rejection", "richtig", "pass", "success"), True
) | dict.fromkeys(
    ("incorrect", "wrong", "error", "miss", "fa", "false alarm", "falsch", "fail", "failure", *TIME_OUT_WORDS), False
)
_FLAG_WORDS = dict.fromkeys(("true", "yes", "y", "wahr", "vrai"), True) | dict.fromkeys(
    ("false", "no", "n", "faux"), False
)
_PHOTO = re.compile(r"[^<>\n]+\.(jpe?g|png|webp|tiff?|bmp|heic|avif|gif|svg)", re.IGNORECASE)
_IMG = re.compile(r"""<img\b[^<>]*?\ssrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)
_QUOTED = re.compile(r"""\[?(?:u?'([^']*)'|"([^"]*)")\]?""")


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def unquoted(cell: str) -> str:
    """PsychoPy writes some texts as Python would: 's1.jpg', or ['y'] for a list of one."""
    return (found[1] or found[2] or "") if (found := _QUOTED.fullmatch(cell)) else cell


@lru_cache(maxsize=4096)
def images_in(cell: str) -> tuple[str, ...]:
    """The sources of its <img> tags where it is HTML, and otherwise the cell itself."""
    addresses = (html.unescape("".join(groups)) for groups in _IMG.findall(cell))
    sources = tuple(dict.fromkeys(unquote(each.partition("?")[0]) for each in addresses))
    # An id may look like markup too, but does not begin with a tag or point to a photo.
    if cell.startswith("<") or any(map(_PHOTO.fullmatch, sources)):
        return tuple(each for each in sources if each and not each.startswith("data:"))
    return () if cell in ("", "null", "NULL", "undefined", "None", "NA") else (unquoted(cell),)


def is_photo(cell: str) -> bool:
    return "." in cell and not cell.replace(".", "").isdecimal() and any(map(_PHOTO.fullmatch, images_in(cell)))


def as_number(cell: str) -> float | None:
    """None where it is none. For choosing columns; `Row.number` reads them, and refuses."""
    text = plain_number(cell.removesuffix("ms").removesuffix("s"))
    return float(text.replace(",", ".")) if is_number(text) else None


@lru_cache(maxsize=4096)
def as_mark(cell: str) -> bool | None:
    """Right or wrong, in digits or words."""
    word, number = as_word(cell), as_number(cell)
    return bool(number) if number in (0, 1) else MARK_WORDS.get(word, _FLAG_WORDS.get(word))


@lru_cache(maxsize=4096)
def as_word(cell: str) -> str:
    """So that "Too slow!" and "too_slow" are one."""
    return re.sub("[_-]", " ", cell.lower()).rstrip("!.")


def snake_case(header: str) -> str:
    """trialsPrac gives trials_prac."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", header).lower()


def as_order(cell: str) -> int | None:
    text = cell.removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 9 else None


def one_time(cell: str, header: str) -> str:
    """Of PsychoPy's list of times: a keyboard's first press, or the click that ended the routine."""
    if not (cell.startswith("[") and cell.endswith("]") and "," in cell):
        return cell
    return cell[1:-1].split(",")[0 if header.lower().endswith(".rt") else -1].strip()
