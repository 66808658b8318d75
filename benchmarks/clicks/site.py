"""A site's log with position bias: `python -m benchmarks.clicks.site VOC2007|VOC2012`.

It says what impressions add, by the labels of the unclicked photos, and what the test on later clicks gives.
All the clicks are emulated. The use of impressions was chosen on VOC2007.
"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.clicks.live import Case, Material

# isort: split
from analysis.concepts import editing
from analysis.concepts.evidence import feedback_of
from analysis.concepts.index import Index, index_of
from analysis.concepts.later import wording
from analysis.concepts.later.replay import Replay
from analysis.concepts.learning import catch_up
from analysis.concepts.models import Concept, Kind
from analysis.concepts.recording import MAX_BATCH, NewClick, record_clicks
from annotation.wording import spoken_name
from howhard.bulk import batches
from howhard.database import prepare_database
from predictor.backbone_spec import TEXT_MODEL
from predictor.concepts.feedback import scores
from predictor.concepts.ranking import ndcg
from predictor.experiments.results import over_repeats
from predictor.image_text import phrase_vector

SEARCHES = (10, 100, 1000)
AT_A_TIME = 10
LOOKED_AT = np.arange(1, 21) ** -0.7
"""The chance, by rank on the page."""


class Query:
    """The site ranks by the text, with an error for each photo and a smaller one in each search."""

    def __init__(self, material: Material, name: str, rng: np.random.Generator) -> None:
        self.text, self.truth, self.rng = spoken_name(name), material.truth([name]), rng
        self.prior = material.text_vectors @ phrase_vector(self.text, TEXT_MODEL)
        self.site = self.prior / self.prior.std() + rng.normal(0, 2, len(self.prior))
        wrong = np.where(self.truth == 0, 0.04, 0.15)
        self.appeal = np.where(self.truth == 1, rng.beta(2, 2, len(wrong)), wrong)
        self.clicked = np.zeros(len(wrong), bool)

    def search(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that were clicked, and those that were passed over."""
        page = np.argsort(-self.site - self.rng.normal(0, 1, len(self.site)))[: len(LOOKED_AT)]
        chosen = self.rng.random(len(page)) < LOOKED_AT * self.appeal[page]
        self.clicked[page[chosen]] = True
        return page[chosen], page[~chosen]

    def measure(self, concept: Concept, index: Index) -> list[list[float]]:
        """Without text search and with it: nDCG@100 without impressions and with them."""
        heeding, left = feedback_of(concept, index), np.where(self.clicked, np.nan, self.truth)
        both = (replace(heeding, passes={}), heeding)
        return [
            [ndcg(left, scores(index.vectors, each, prior), [100])[0] for each in both] for prior in (None, self.prior)
        ]


def events(queries: list[Query], ids: np.ndarray, done: int) -> list[NewClick]:
    """Of the next few searches for each query. Their impressions are added up, or storing them would take minutes."""
    clicks, shown = [], []
    for query in queries:
        chosen, passed = map(np.concatenate, zip(*(query.search() for _ in range(AT_A_TIME)), strict=True))
        clicks += [
            NewClick(f"{done} {at}", pk, query.text, emulated=True) for at, pk in enumerate(ids[chosen].tolist())
        ]
        totals = np.transpose(np.unique(ids[passed], return_counts=True)).tolist()
        shown += [NewClick(str(done), pk, query.text, None, count, True, Kind.IMPRESSION) for pk, count in totals]
    return shown + [clicks[at] for at in queries[0].rng.permutation(len(clicks))]


def run(material: Material) -> None:
    (stream, ids), rng = material.study("site", Case()), np.random.default_rng(0)
    queries = [Query(material, name, rng) for name in material.classes]
    concepts, index = [editing.add_concept(stream, query.text) for query in queries], index_of(stream)
    assert index
    for done in range(AT_A_TIME, SEARCHES[-1] + 1, AT_A_TIME):
        for batch in batches(events(queries, ids, done), MAX_BATCH):
            record_clicks(stream, batch)
        if done not in SEARCHES:
            continue
        catch_up(stream)
        left = [pair for pair in zip(queries, concepts, strict=True) if np.nansum(pair[0].truth[~pair[0].clicked]) >= 3]
        figures = np.array([query.measure(concept, index) for query, concept in left])
        print(f"{done:,} searches a query: {stream.total:,} clicks; {len(left)} queries have right photos left")
        for title, (without, heeding) in zip(("clicks alone", "with text"), figures.transpose(1, 2, 0), strict=True):
            gain = "{mean:+.3f} ({low:+.3f} to {high:+.3f})".format(**over_repeats(heeding - without))
            print(f"  {title}: {without.mean():.3f} without impressions, {heeding.mean():.3f} with: {gain}")
        later = wording.described(wording.mean_of(list(map(Replay(stream, index).judge, concepts))))
        print(f"  {later['answer']}", later["table"]["columns"], *later["table"]["rows"], sep="\n    ", flush=True)


if __name__ == "__main__":
    prepare_database()
    run(Material(sys.argv[1]))
