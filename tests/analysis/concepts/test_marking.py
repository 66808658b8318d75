"""Live search: what one person's clicks on the page do, and taking them back."""

from analysis.concepts import editing
from analysis.concepts.learning import catch_up
from analysis.concepts.marking import mark
from analysis.concepts.models import StoredDetector
from analysis.concepts.searching import search
from analysis.concepts.withdrawing import hide_photos


def say(stream, query, *names, kind="click"):
    for name in names:
        mark(stream, query, stream.study.images.get(name=name).pk, kind)
    catch_up(stream)


def order(stream, query, **more):
    return [each["image"] for each in search(stream, query, 24, **more)["results"]]


def kinds(names):
    return {name[:-2] for name in names}


def test_a_click_counts_once_and_every_mark_can_be_taken_back(stream):
    def state():
        return search(stream, "lawn", 24)["results"], stream.total, bytes(StoredDetector.objects.get().data)

    untouched = order(stream, "lawn")
    say(stream, "lawn", "dog01")
    once = state()
    say(stream, "Lawns", "dog01")
    assert state() == once
    say(stream, "lawn", "dog04")
    say(stream, "lawn", "dog04", kind="misfit")
    assert (order(stream, "lawn")[-1], stream.total) == ("dog04", 1)
    say(stream, "lawn", "dog04", kind=None)
    assert state() == once

    editing.start_afresh(lawn := stream.concepts.get())
    catch_up(stream)
    assert order(stream, "lawn") == untouched
    editing.start_afresh(lawn, from_all_clicks=True)
    catch_up(stream)
    assert state() == once
    editing.start_afresh(lawn)
    say(stream, "lawn", "dog01")
    assert state()[:2] == once[:2]


def test_labels_stay_first_until_the_clicks_outvote_them(stream):
    say(stream, "cat", "dog01", "dog04", "dog07", "dog10")
    assert kinds(order(stream, "cat")[:8]) == {"cat"}
    say(stream, "cat", "dog13")
    assert kinds(order(stream, "cat")[:8]) == {"dog"}


def test_other_queries_neither_take_over_nor_supply_negatives(stream):
    say(stream, "red", *(f"cat{3 * number:02}" for number in range(6)))
    say(stream, "pet", "cat21", "dog01")
    assert kinds(order(stream, "pet")[:16]) == {"cat", "dog"}
    assert stream.concepts.get(name="pet").pool == []
    say(stream, "black pet", "cat18", kind="misfit")
    assert "cat18" in order(stream, "pet")[:16]

    editing.change_concept(stream.concepts.get(name="red"), synonyms=["dog", "hound"])
    catch_up(stream)
    assert kinds(order(stream, "dog")[:8]) == {"dog"}
    assert kinds(order(stream, "hound")[:8]) == {"cat"}  # nothing else is known
    say(stream, "hound", "dog04")
    assert kinds(order(stream, "hound")[:8]) == {"dog"}


def test_candidates_are_ranked_as_in_search_and_otherwise_keep_their_order(stream):
    names, ids = ["dog07", "cat03", "diningtable02", "cat00"], dict(stream.study.images.values_list("name", "pk"))
    candidates = [ids[name] for name in names]
    assert order(stream, "lawn", candidates=candidates) == names
    assert order(stream, "lawn", candidates=[]) == []
    say(stream, "lawn", "diningtable05")
    hide_photos(stream, [ids["cat00"]])
    assert order(stream, "lawn", candidates=candidates * 2) == [name for name in order(stream, "lawn") if name in names]
