import pytest
from hypothesis import given
from hypothesis import strategies as st

from predictor.concepts.relevance import QueryIndex, Relevance, words_of

pytestmark = pytest.mark.database_free


@pytest.mark.parametrize(
    ("name", "relevant", "others"),
    [
        ("cat", ["CAT", "two black cats!", "cat's bowl", "cat-flap"], ["cattle", "bobcat", "cates", "", "?"]),
        ("cats", ["a cat"], ["catsup"]),
        ("car", ["cars"], ["cares", "carpet"]),
        ("bus", ["buses"], ["business"]),
        ("horse", ["horses"], ["hors d'oeuvre"]),
        ("puppy", ["puppies"], ["puppet"]),
        ("knife", ["knives"], []),
        ("wolf", ["wolves"], []),
        ("person", ["people", "persons"], ["personal"]),
        ("woman", ["women"], ["man"]),
        ("dining table", ["oak Dining  Tables", "dining_table"], ["table", "table dining", "dining room table"]),
        ("café", ["CAFE", "cafe\u0301s"], ["caves"]),
        ("Straße", ["strasse"], []),
        ("कुत्ता", ["काला कुत्ता"], ["कत्त"]),
    ],
)
def test_a_query_is_relevant_where_it_holds_the_name_as_whole_words(name, relevant, others):
    assert list(filter(Relevance([name]), relevant + others)) == relevant


def test_synonyms_add_and_exceptions_take_away():
    dog = Relevance(["dog", "puppy"], ["hot dog"])
    assert list(map(dog, ["puppies", "hot dogs", "a dog eats a hot dog"])) == [True, False, True]
    assert list(map(dog.is_named, ["Puppies", "brown dog"])) == [True, False]


@given(st.text(), st.text(), st.text())
def test_any_name_is_found_among_other_words(before, name, after):
    assert Relevance([name])(f"{before} {name} {after}") == bool(words_of(name))


_WORDS = st.sampled_from(["cat", "Cats", "person", "people", "knives", "knife", "hot", "dog", "dogs", "é", "-"])
_PHRASES = st.lists(st.lists(_WORDS, max_size=3).map(" ".join), max_size=5)


@given(_PHRASES, _PHRASES, _PHRASES)
def test_the_index_finds_exactly_the_relevant_queries(queries, names, exceptions):
    relevance = Relevance(names, exceptions)
    assert QueryIndex(queries).relevant_to(relevance) == set(filter(relevance, queries))
