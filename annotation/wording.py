"""How a class's name reads in a question."""

import re

_RUN_TOGETHER = {"diningtable": "dining table", "pottedplant": "potted plant", "tvmonitor": "TV monitor"}
# Words whose first sound is not what their first letter suggests.
_VOWEL_LETTER_CONSONANT_SOUND = re.compile(r"uni(?![mnd])|u[bkrst][aeiou]|eu|ewe|one\b|ufo\b", re.IGNORECASE)
_SILENT_H = re.compile(r"hour|honest|hono|heir|x[- ]", re.IGNORECASE)
# Capitals that are spelled out, as in TV or LCD; not a short word in capitals, such as HAT.
_INITIALS = re.compile(r"(SUV|LED|MRI|[A-Z][B-DF-HJ-NP-TV-XZ]{0,2})\b")


def spoken_name(name: str) -> str:
    return _RUN_TOGETHER.get(name.lower(), name.replace("_", " "))


def article(words: str) -> str:
    if _INITIALS.match(words):
        return "an" if words[0] in "AEFHILMNORSX" else "a"
    if _VOWEL_LETTER_CONSONANT_SOUND.match(words):
        return "a"
    return "an" if words[:1].lower() in "aeiouéè8" or _SILENT_H.match(words) else "a"


def question_text(name: str) -> str:
    words = spoken_name(name)
    return f"Is there {article(words)} {words} in the next image?"
