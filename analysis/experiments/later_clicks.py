"""The part of the click experiment that needs no labels: a study's own earlier clicks, tested on its later ones."""

from typing import Any

import numpy as np

from analysis.concepts.index import Index
from analysis.concepts.later.replay import Replay
from analysis.concepts.later.wording import mean_of
from analysis.concepts.models import ClickStream, Concept
from analysis.concepts.recording import stream_of
from analysis.features.extraction import study_features
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.progress import Progress
from predictor.concepts.embedding import embed
from predictor.experiments.settings import Settings

MOST_QUERIES, QUICK_QUERIES = 50, 5


def on_later_clicks(study: Study, options: Settings, quick: bool, device: str, progress: Progress) -> dict[str, Any]:
    if not (stream := stream_of(study)).total:
        raise HowhardError("the study has no clicks; read a log with `howhard import_clicks`")
    features = study_features(study, options.backbone, progress, device)
    order = np.argsort(features.image_ids)
    ids = np.array(features.image_ids)[order]
    replay = Replay(stream, Index(ids, embed(features.vectors, features.spec)[order], ids[:0]), options.seed)
    queries, concepts = [], _most_clicked(stream, QUICK_QUERIES if quick else MOST_QUERIES)
    for done, concept in enumerate(concepts):
        progress("Testing the rankings on later clicks", done, len(concepts))
        queries.append(replay.judge(concept))
    later = mean_of(queries) | {"queries": queries}
    return {"photos": len(ids), "emulated": stream.emulated > 0, "later_clicks": later}


def _most_clicked(stream: ClickStream, count: int) -> list[Concept]:
    """A query that is no concept, and that none covers, is judged as a new one would be."""
    concepts = list(stream.concepts.defer("pool", "examples"))
    chosen: list[Concept] = []
    for text in stream.queries.filter(clicks__gt=0).order_by("-clicks", "pk").values_list("text", flat=True).iterator():
        covering = [each for each in concepts if each.relevance(text)]
        if not covering:
            concepts += (covering := [Concept(stream=stream, name=text)])
        chosen += [each for each in covering if not any(each is other for other in chosen)]
        if len(chosen) >= count:
            break
    return chosen[:count]
