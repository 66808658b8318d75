"""What a few clicks do to a search: `python -m benchmarks.clicks.live VOC2007|VOC2012 [CASE ...]`.

Thirty queries are asked one after another in one study, and get emulated clicks. Each ranking is the product's, and is
measured on the photos not yet clicked, beside the order of the same photos before the query's first click.
The rule was chosen on VOC2007. The first run downloads SigLIP and takes 20 minutes of one core for the photos.
"""

import random
import sys
from typing import NamedTuple

import numpy as np

from benchmarks.clicks.scratch import FEATURES, new_stream

# isort: split
from analysis.concepts import searching
from analysis.concepts.learning import catch_up
from analysis.concepts.models import ClickStream, Origin
from analysis.concepts.recording import NewClick, record_clicks
from annotation.datasets.reading import read_dataset
from annotation.models import LabelledObject
from annotation.wording import spoken_name
from benchmarks.predictor.voc import DATA
from howhard.database import prepare_database
from howhard.files.photos import content_hash
from predictor.backbone_spec import DEFAULT_BACKBONE, TEXT_MODEL
from predictor.concepts.embedding import embed
from predictor.concepts.ranking import ndcg
from predictor.image_text import photo_vectors
from predictor.learning import Photo
from predictor.one_pass.learner import pooled_features

MARKS = (1, 3, 10, 30)
OVERLAPPING = {
    "pet": "cat dog",
    "animal": "bird cat cow dog horse sheep",
    "vehicle": "aeroplane bicycle boat bus car motorbike train",
    "furniture": "chair diningtable sofa",
    "farm animal": "cow horse sheep",
    "two-wheeler": "bicycle motorbike",
    "public transport": "bus train",
    "seat": "chair sofa",
    "road vehicle": "bicycle bus car motorbike",
    "mammal": "cat cow dog horse sheep",
}


class Case(NamedTuple):
    labels: bool = False
    text: bool = False
    anywhere: bool = False
    """Clicks fall on any right photo. Otherwise on the first that are shown."""
    wrong: bool = False
    """Every fifth click is on a wrong photo, chosen in the same way."""
    api: bool = False


CASES = {
    "text": Case(text=True),
    "text-anywhere": Case(text=True, anywhere=True),
    "text-api": Case(text=True, api=True),
    "text-wrong": Case(text=True, wrong=True),
    "text-anywhere-wrong": Case(text=True, anywhere=True, wrong=True),
    "labels": Case(labels=True),
    "labels-text": Case(labels=True, text=True),
    "neither": Case(),
    "neither-wrong": Case(wrong=True),
}


class Material:
    def __init__(self, name: str) -> None:
        files = sorted((DATA / name / "JPEGImages").iterdir())
        if name == "VOC2012":
            random.Random(0).shuffle(files)
            files = files[:1500]
        photos = [Photo(file.stem, content_hash(file.read_bytes()), file.read_bytes) for file in files]
        self.vectors = embed(*pooled_features(photos, DEFAULT_BACKBONE, FEATURES))
        self.text_vectors = photo_vectors(photos, TEXT_MODEL, FEATURES)
        objects = {image.name: image.objects for image in read_dataset(DATA / name).images}
        self.objects = [objects[photo.name] for photo in photos]
        self.classes = sorted({item.category for items in self.objects for item in items})

    def truth(self, classes: list[str]) -> np.ndarray:
        """NaN where all such objects are difficult."""
        hard = [[item.difficult for item in items if item.category in classes] for items in self.objects]
        return np.array([0 if not flags else np.nan if all(flags) else 1 for flags in hard], float)

    def study(self, slug: str, case: Case) -> tuple[ClickStream, np.ndarray]:
        stream, ids = new_stream(slug, self.vectors, self.text_vectors if case.text else None)
        if case.labels:
            classes = {name: stream.study.categories.create(name=name) for name in self.classes}
            LabelledObject.objects.bulk_create(
                LabelledObject(image_id=image, category=classes[item.category], difficult=item.difficult)
                for image, items in zip(ids.tolist(), self.objects, strict=True)
                for item in items
            )
        return stream, ids


def ask(stream: ClickStream, ids: np.ndarray, query: str, truth: np.ndarray, case: Case) -> list[list[float]]:
    """nDCG@100 without and with the clicks, at each mark. At most half of the right photos are clicked."""

    def order() -> np.ndarray:
        return np.searchsorted(ids, list(searching.ranking(stream, *searching.look_up(stream, query), len(ids))))

    first = shown = order()
    left, clicked, figures = truth.copy(), 0, []
    anywhere = np.random.default_rng(list(query.encode())).permutation(len(ids))
    stream.concepts.create(name=query)
    for wanted in MARKS:
        clicks = []
        while clicked < min(wanted, np.nansum(truth) // 2):
            clicked, rows = clicked + 1, anywhere if case.anywhere else shown
            row = rows[left[rows] == (not (case.wrong and clicked % 5 == 3))][0]
            left[row] = np.nan
            clicks.append(NewClick(str(clicked), int(ids[row]), query, emulated=True))
        record_clicks(stream, clicks, Origin.API if case.api else Origin.PAGE)
        catch_up(stream)
        shown = order()
        figures.append([ndcg(left, -np.argsort(rows), [100])[0] for rows in (first, shown)])
    return [[ndcg(truth, -np.argsort(first), [100])[0]] * 2, *figures]


def run(material: Material, name: str) -> None:
    stream, ids = material.study(name, CASES[name])
    queries = {spoken_name(each): each for each in material.classes} | OVERLAPPING
    figures = np.array(
        [ask(stream, ids, query, material.truth(classes.split()), CASES[name]) for query, classes in queries.items()]
    )
    print(f"{name}: starts at {figures[:, 0, 0].mean():.3f}")
    for clicks, (before, after) in zip(MARKS, figures[:, 1:].transpose(1, 2, 0), strict=True):
        gains = after - before
        print(
            f"  {clicks:2} clicks: {before.mean():.3f} to {after.mean():.3f}, "
            f"{gains.mean() / (1 - before.mean()):.0%} of what was missing; "
            f"worst {gains.min():+.3f} ({list(queries)[gains.argmin()]}); {(gains < -0.02).sum()} lower by over 0.02",
            flush=True,
        )


if __name__ == "__main__":
    prepare_database()
    photos = Material(sys.argv[1])
    for chosen in sys.argv[2:] or CASES:
        run(photos, chosen)
