"""When a query is about a concept. docs/clicks.md states the rule."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

Words = tuple[str, ...]
_ACCENTS = re.compile("[\u0300-\u036f]")
_ASCII_WORD = re.compile("[a-z0-9]+")
_IRREGULAR = {
    "person": "people",
    "child": "children",
    "mouse": "mice",
    "goose": "geese",
    "foot": "feet",
    "tooth": "teeth",
    "ox": "oxen",
    "cactus": "cacti",
    "fungus": "fungi",
}


@lru_cache(maxsize=1 << 16)
def words_of(text: str) -> Words:
    """Without case, accents or punctuation. Other marks stay: in many scripts they are the vowels."""
    if text.isascii():  # nearly all are, and this is ten times as fast
        return tuple(_ASCII_WORD.findall(text.lower()))
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    spaced = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in plain)
    return tuple(unicodedata.normalize("NFC", spaced).split())


@lru_cache(maxsize=1 << 16)
def _plurals(word: str) -> frozenset[str]:
    """Made from the singular, because cutting endings off would take "cares" for "car"."""
    if len(word) < 2 or not word[-1].isalpha():
        return frozenset()
    forms = {word + "es"} if word.endswith(("s", "x", "z", "sh")) else {word + "s"}
    if word.endswith(("ch", "o")):
        forms.add(word + "es")
    for ending, plural in (
        (r"(?<![aeiou])y$", "ies"),
        (r"(?<=l)f$|(?<=ea|oa|ar|ie|oo)f$|(?<=i)fe$", "ves"),
        (r"man$", "men"),
    ):
        forms.add(re.sub(ending, plural, word))
    return frozenset({*forms, _IRREGULAR.get(word, word)})


def same_words(some: Words, others: Words) -> bool:
    return len(some) == len(others) and all(
        one == other or one in _plurals(other) or other in _plurals(one)
        for one, other in zip(some, others, strict=True)
    )


class Relevance:
    """A query is relevant if it holds one of the `names` somewhere outside the `exceptions`."""

    def __init__(self, names: Iterable[str], exceptions: Iterable[str] = ()) -> None:
        self.names, self.exceptions = ([its for its in map(words_of, texts) if its] for texts in (names, exceptions))

    def __call__(self, query: str) -> bool:
        words = words_of(query)
        excepted = _places(self.exceptions, words)
        return any(not any(place <= other for other in excepted) for place in _places(self.names, words))

    def is_named(self, query: str) -> bool:
        """Whether the whole query is one of the names."""
        return any(same_words(name, words_of(query)) for name in self.names)


class QueryIndex:
    """Queries by their words, so that a concept need test only those that hold the first word of one of its names."""

    def __init__(self, queries: Iterable[str]) -> None:
        self._holding: dict[str, set[str]] = defaultdict(set)
        for query in queries:
            for word in words_of(query):
                for form in (word, *_plurals(word)):
                    self._holding[form].add(query)

    def relevant_to(self, relevance: Relevance) -> set[str]:
        forms = (form for first, *_ in relevance.names for form in (first, *_plurals(first)))
        return set(filter(relevance, {query for form in forms for query in self._holding.get(form, ())}))


def _places(phrases: list[Words], words: Words) -> list[set[int]]:
    return [
        set(range(start, start + len(phrase)))
        for phrase in phrases
        for start in range(len(words))
        if same_words(phrase, words[start : start + len(phrase)])
    ]
