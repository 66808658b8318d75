"""The click paper's four results, and whether it helps to weight a click by its image's difficulty."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from predictor.concepts import choices
from predictor.concepts.embedding import embed
from predictor.experiments.clicks import findings as named
from predictor.experiments.clicks.methods import DEPTHS, Bench
from predictor.experiments.clicks.stream import EASE, Stream, emulate, from_log, standardised
from predictor.experiments.descriptions import predicted_difficulty
from predictor.experiments.material import LabelledPhotos, RunContext, Unsuitable
from predictor.experiments.results import over_repeats
from predictor.experiments.settings import Clicks
from predictor.one_pass.learner import pooled_features

MARKS = (1, 2, 3, 5, 10, 20, 30, 50, 75, 100)
SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)
MAX_PHOTOS = 30_000  # the products of their pairs take about 2 GB

Lines = Iterator[tuple[str, str, np.ndarray]]
"""Panel, line and values."""


def run(data: LabelledPhotos, settings: Clicks, context: RunContext) -> dict[str, Any]:
    if len(data.photos) > MAX_PHOTOS:
        raise Unsuitable(f"this experiment takes at most {MAX_PHOTOS:,} photos; set `photos` to use a sample")
    train, test, split = _split(data, settings)
    columns = data.in_both(train, test).tolist()
    if settings.source == "log":
        stream_of, columns = _logged(data, train, columns)
    predicted, source = predicted_difficulty(data, settings.backbone, context)
    if settings.source == "emulator":
        # People's own scores where all photos have one, so that the weights do not know what was planted.
        planted = (data.scores if np.isfinite(data.scores).all() else predicted)[train]
        stream_of = lambda rng: emulate(data.labels[train], planted, rng)  # noqa: E731
    vectors = embed(*pooled_features(data.photos, settings.backbone, *context))
    bench, hardness = Bench(vectors[train], vectors[test], data.labels[test], settings), standardised(predicted[train])

    measured: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    clicks, wrong = [], []
    for repeat in range(settings.repeats):
        rng = np.random.default_rng([settings.seed, repeat])
        streams = {named.WEIGHTED: (stream := stream_of(rng))}
        if settings.source == "emulator":
            streams[named.CONTROL] = emulate(data.labels[train], None, rng)
        clicks.append(len(stream.images))
        for done, column in enumerate(columns):
            context.progress("Learning from clicks", repeat * len(columns) + done, settings.repeats * len(columns))
            thinned = [stream.most_clicked(column, share, rng) for share in SHARES]
            wrong.append([_wrong_share(each, column, data.labels[train, column]) for each in thinned])
            for panel, line, values in (*_paper(bench, thinned, column), *_weighted(bench, streams, column, hardness)):
                measured[panel][line].append(values)
    by_repeat = {
        panel: {line: np.reshape(its, (settings.repeats, len(columns), -1)).mean(axis=1) for line, its in lines.items()}
        for panel, lines in measured.items()
    }
    axes = {named.START: ("Relevant clicks", MARKS), named.NOISE: ("Share of clicked images kept", SHARES)}
    return {
        "difficulty": source,
        "emulated": settings.source == "emulator" or bool(data.log and data.log.emulated),
        "split": {"how": split, "train": len(train), "test": len(test)},
        "classes": [data.classes[column] for column in columns],
        "clicks": float(np.mean(clicks)),
        "wrong_images": np.mean(wrong, axis=0).tolist(),
        "axes": {
            panel: dict(zip(("title", "x"), axes.get(panel, ("Depth", DEPTHS)), strict=True)) for panel in measured
        },
        "curves": {
            panel: {line: over_repeats(values) for line, values in lines.items()} for panel, lines in by_repeat.items()
        },
        "findings": named.findings(by_repeat),
    }


def _split(data: LabelledPhotos, settings: Clicks) -> tuple[np.ndarray, np.ndarray, str]:
    train, test, how = data.halves(settings.seed)
    if settings.held_out == "test":
        return train, test, how
    validation, train = np.split(np.random.default_rng(settings.seed).permutation(train), [len(train) // 3])
    train, validation = data.keeping_clusters(train, validation)
    return train, validation, f"{how}, with a third of the training photos held out for validation"


def _logged(
    data: LabelledPhotos, train: np.ndarray, columns: list[int]
) -> tuple[Callable[[np.random.Generator], Stream], list[int]]:
    """A function that draws a stream from the click log, and the columns of the classes that have a click."""
    if not (log := data.log) or not log.clicks:
        raise HowhardError("the study has no clicks; read a log with `howhard import_clicks`")
    groups, names = [data.photos[at].group for at in train], [log.names[name] for name in data.classes]
    clicked = from_log(log.clicks, groups, names, np.random.default_rng(0)).relevant.sum(axis=0)
    if not clicked[columns].any():
        raise Unsuitable("no click on a training photo has a query that names one of the study's classes")
    return lambda rng: from_log(log.clicks, groups, names, rng), [column for column in columns if clicked[column]]


def _paper(bench: Bench, thinned: list[Stream], column: int) -> Lines:
    """The curves of the click paper's results for one class. The last of the `thinned` streams is whole."""
    for line, fuzzy in ((named.STANDARD, False), (named.FUZZY, True)):
        ends = np.array([bench.batch(stream, column, fuzzy) for stream in thinned])
        yield from ((named.END, line, ends[-1]), (named.NOISE, line, ends[:, -1]))
    for criterion, line in named.ONLINE.items():
        whole = bench.online(thinned[-1], column, criterion, MARKS)
        ends = np.array([*(bench.online(stream, column, criterion)[-1] for stream in thinned[:-1]), whole[-1]])
        yield from ((named.END, line, ends[-1]), (named.START, line, whole[:-1, -1]), (named.NOISE, line, ends[:, -1]))


def _weighted(bench: Bench, streams: dict[str, Stream], column: int, hardness: np.ndarray) -> Lines:
    """The curves with clicks weighted by difficulty. Weights average 1 over the clicks, or they would change C."""
    for panel, stream in streams.items():
        clicked = stream.images[stream.relevant[:, column]]
        for line, sign in named.WEIGHTINGS.items():
            weights = np.exp(sign * EASE * hardness)
            weights /= weights[clicked].mean() if clicked.size else 1
            yield panel, line, bench.online(stream, column, choices.CRITERION, weights=weights)[-1]


def _wrong_share(stream: Stream, column: int, labels: np.ndarray) -> float:
    clicked = np.unique(stream.images[stream.relevant[:, column]])
    return np.count_nonzero(labels[clicked] == 0) / max(len(clicked), 1)
