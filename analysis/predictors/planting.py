"""The difficulties that simulated annotators respond to. They follow the photos, so that a model can learn them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import special

from analysis.features.photos import photos_of
from analysis.scores.models import ScoreSet
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress, silent
from predictor.features import prepared
from predictor.metrics import kendall_tau
from predictor.model import Model
from predictor.scale import mid_ranks

SOURCES = ("imported", "clutter", "predicted", "random")
_SIDE = 128
_SAME_ORDER = 0.95  # in tau: processors round a model's scores differently


def difficulties(
    study: Study, source: str | None = None, model: Path | None = None, progress: Progress = silent
) -> tuple[dict[str, float], str]:
    """By name, for the photos that `source` can rank, on a standard normal scale; and a sentence that says so.

    With no source, they follow the imported scores where there are some, and otherwise the photos' clutter. What an
    earlier run planted stays, since answers rest on it.
    """
    planted = dict(study.images.with_file().values_list("name", "planted_difficulty"))
    earlier = {name: value for name, value in planted.items() if value is not None}
    if source in (None, "random") and len(earlier) == len(planted):
        return {}, "Their times follow the difficulties that were planted before."
    values, origin = _values(study, source, model, progress)
    if source not in (None, "random") and len(set(values.values())) < 2:
        raise HowhardError(f"--follow {source}: no two photos of {study.slug} differ in {origin}")
    if not _in_one_order(earlier, values):
        if source:
            raise HowhardError(
                f"the difficulties that are planted in {study.slug} do not follow {origin}; "
                "leave out --follow to go on with them, or import the images under another name"
            )
        return {}, "The new photos' difficulties are drawn at random; to have them follow the rest, give --follow."
    if not values and earlier:
        return {}, "The new photos' difficulties are drawn at random, and the others keep theirs."
    if not values:
        return {}, "Their times follow difficulties drawn at random, which no model can learn."
    ranked = list(values.values())
    drawn = len(planted.keys() - values.keys() - earlier.keys())
    rest = f", and random difficulties for the {drawn:,} photos with none" if drawn else ""
    normal = special.ndtri(mid_ranks(ranked, ranked)).tolist()
    return dict(zip(values, normal, strict=True)), f"Their times follow {origin}{rest}."


def _values(study: Study, source: str | None, model: Path | None, progress: Progress) -> tuple[dict[str, float], str]:
    if source == "random":
        return {}, "chance"
    if source in (None, "imported"):
        found = study.score_sets.filter(method=ScoreSet.Method.IMPORTED).order_by("-is_active", "-pk").first()
        scores = dict(found.scores.exclude(image__content_hash="").values_list("image__name", "score")) if found else {}
        if source or len(set(scores.values())) > 1:
            return scores, str(found or "imported scores")
    photos = photos_of(study.images.all())
    sources, measured = (photo.source for photo in photos), {}
    each: Iterable[float | DamagedPhoto]
    if source == "predicted":
        each, origin = (
            Model.load(model).scorer.raw_scores(sources, "auto"),
            f"the scores of {model or 'the bundled model'}",
        )
    else:
        each, origin = prepared(sources, _clutter, _SIDE), "the strength of the photos' edges"
    for done, (photo, value) in enumerate(zip(photos, each, strict=True)):
        progress("Ranking the photos", done, len(photos))
        if not isinstance(value, DamagedPhoto):
            measured[photo.name] = value
    return measured, origin


def _clutter(photo: Image.Image) -> float:
    grey = np.asarray(photo.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), float)
    return float(np.hypot(*np.gradient(grey)).mean())


def _in_one_order(planted: Mapping[str, float], values: Mapping[str, float]) -> bool:
    names = [name for name in planted if name in values]
    tau = kendall_tau([planted[name] for name in names], [values[name] for name in names])
    return tau is None or tau >= _SAME_ORDER
