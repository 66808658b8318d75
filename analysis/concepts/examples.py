"""The photos that people chose or turned down for a concept. Its row keeps them, so a search reads no clicks."""

from collections import Counter
from collections.abc import Callable
from itertools import islice

from analysis.concepts.index import Index
from analysis.concepts.models import Concept
from predictor.concepts.feedback import Feedback

KEPT = 300
"""Of each kind. It is more than `feedback.DETECTOR_ALONE`, as a photo may be here under several synonyms."""


class Examples:
    """Stored as rows of the image, the synonym that its query held if any, and its clicks. A misfit has 0.

    A number below 0 counts the times that the photo was shown and passed over.
    """

    def __init__(self, stored: list[list]) -> None:
        self._clicked = {(image, synonym): clicks for image, synonym, clicks in stored if clicks > 0}
        self._misfits = {image: None for image, _, clicks in stored if not clicks}
        self._passes = {image: -clicks for image, _, clicks in stored if clicks < 0}

    @classmethod
    def of(cls, concept: Concept) -> "Examples":
        """Read after its offset was, so they hold every click up to that. It may have been removed meanwhile."""
        return cls(Concept.objects.filter(pk=concept.pk).values_list("examples", flat=True).first() or [])

    @property
    def misfits(self) -> list[int]:
        return list(self._misfits)

    def stored(self) -> list[list]:
        against = [*((image, 0) for image in self._misfits), *self._passes.items()]
        return [[*key, clicks] for key, clicks in self._clicked.items()] + [[image, "", -n] for image, n in against]

    def add_clicks(self, image: int, synonym: str, clicks: int) -> None:
        self._clicked[image, synonym] = self._clicked.pop((image, synonym), 0) + clicks
        if len(self._clicked) > KEPT:  # of the older half, so that a run of single clicks pushes no favourite out
            del self._clicked[min(islice(self._clicked, KEPT // 2), key=self._clicked.__getitem__)]

    def add_misfit(self, image: int) -> None:
        self._misfits[image] = None
        _trim(self._misfits)

    def add_passes(self, image: int, passes: int) -> None:
        self._passes[image] = self._passes.pop(image, 0) + passes
        _trim(self._passes)

    def feedback(self, index: Index, under: Callable[[str], bool] | None = None) -> Feedback:
        """By the index's rows. With `under`, only the clicks under the synonyms that it accepts."""
        clicks = Counter[int]()
        rows = index.rows([image for image, _ in self._clicked])
        for row, ((image, synonym), count) in zip(rows, self._clicked.items(), strict=True):
            if row >= 0 and image not in self._misfits and (not under or under(synonym)):
                clicks[row] += count
        passes = dict(zip(index.rows(list(self._passes)), self._passes.values(), strict=True)) if not under else {}
        passes.pop(-1, None)
        return Feedback(clicks, [row for row in index.rows(self.misfits) if row >= 0], passes=passes)


def _trim(oldest_first: dict) -> None:
    if len(oldest_first) > KEPT:
        del oldest_first[next(iter(oldest_first))]
