"""A search over 100,000 photos, beside the bare matrix product: `python -m benchmarks.clicks.search [PHOTOS]`.

Each request goes through Django and the API in this process, to a study with 200 concepts, 20 classes and 20,000
emulated clicks. The photos' vectors are random. The text model is the real one, and is downloaded.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.clicks.scratch import new_stream

# isort: split
from rest_framework.authtoken.models import Token
from rest_framework.test import APIClient

from analysis.concepts.index import index_of, text_vectors_of
from analysis.concepts.learning import catch_up
from analysis.concepts.models import ClickStream
from analysis.concepts.recording import MAX_BATCH, NewClick, record_clicks
from annotation.models import LabelledObject
from howhard.accounts.models import User
from howhard.bulk import batches, insert_rows
from howhard.database import prepare_database
from predictor.concepts.embedding import on_grid

CONCEPTS, CLASSES, CLICKS, SEARCHES = 200, 20, 20_000, 500


def taught_stream(photos: int) -> ClickStream:
    """Concepts get clicks by Zipf's law, so that some rank by likeness, some by their detectors and some by both."""
    rng = np.random.default_rng(0)
    vectors, text = (on_grid(rng.standard_normal((photos, width), np.float32)) for width in (384, 768))
    stream, ids = new_stream("large", vectors, text)
    classes = [stream.study.categories.create(name=f"thing{10 * at}x").pk for at in range(CLASSES)]
    insert_rows(LabelledObject, ("image", "category"), ((pk, classes[pk % CLASSES]) for pk in ids.tolist()))
    for at in range(CONCEPTS):
        stream.concepts.create(name=f"thing{at}x")
    shares, names = 1 / np.arange(1, CONCEPTS + 1), stream.concepts.order_by("pk").values_list("name", flat=True)
    pairs = zip(rng.choice(ids, CLICKS).tolist(), rng.choice(names, CLICKS, p=shares / shares.sum()), strict=True)
    for batch in batches((NewClick(str(at), *pair, emulated=True) for at, pair in enumerate(pairs)), MAX_BATCH):
        record_clicks(stream, batch)
    catch_up(stream)
    return stream


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds on the clock, and of CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def measure(title: str, search: Callable[[str], None], queries: list[str], matrices: list[np.ndarray]) -> None:
    def bare() -> None:
        for matrix in matrices:
            matrix @ matrix[0]

    times = np.array([[timed(partial(search, query)), timed(bare)] for query in queries])
    for name, (wall, cpu) in zip((title, "  the bare product"), times.transpose(1, 2, 0), strict=True):
        figures = (*np.percentile(wall, [50, 99]), *np.percentile(cpu, [50, 99]))
        print("{}: median {:.0f} ms, p99 {:.0f}; of CPU, {:.0f} and {:.0f}".format(name, *figures), flush=True)


def main(photos: int) -> None:
    stream, token = taught_stream(photos), Token.objects.create(user=User.objects.create_superuser("site"))
    client = APIClient(HTTP_AUTHORIZATION=f"Token {token.key}", HTTP_HOST="localhost")

    def search(query: str) -> None:
        assert len(client.get("/api/v1/studies/large/search", {"q": query}).json()["results"]) == 48

    queries = [f"thing{at}x" for at in np.random.default_rng(0).integers(40, size=SEARCHES)]
    for query in set(queries):
        search(query)
    index = index_of(stream)
    assert index
    text = text_vectors_of(stream, index)
    assert text is not None
    measure("with text search", search, queries, [index.vectors, text])
    measure("a query that is new to the text model", search, [f"word{at}" for at in range(30)], [text])
    ClickStream.objects.update(text_model="", text_file_name="")
    measure("without text search", search, queries, [index.vectors])


if __name__ == "__main__":
    prepare_database()
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
