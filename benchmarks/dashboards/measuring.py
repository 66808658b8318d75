import random
import time
from statistics import median

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from analysis.predictors.models import StoredModel
from analysis.reports.models import ClassifierResult
from analysis.reports.warming import warm_up
from analysis.scores.score_sets import score_study
from annotation.models import Response, Study
from benchmarks.dashboards.finished_study import finished_study
from howhard.accounts.models import User

SIZES = {"small": (1_154, 74), "paper": (11_540, 736)}
PAGES = ("", "annotators/", "images/", "scores/", "gallery/", "gallery/?category=class+3&sort=area", "gallery/{gold}/")
PAGES += ("cleaning/", "agreement/", "properties/", "classes/", "labels/", "predictor/")
LOOKS = 6


def prepare(slug: str) -> Study:
    study = finished_study(slug, *SIZES[slug])
    score_study(study, "paper")
    started = time.perf_counter()
    score_set = score_study(study, "model")
    scored = time.perf_counter() - started
    # The pictures do not exist, so these two only have the size of real ones.
    rng = random.Random(0)
    predictions = [
        (name, score, score + rng.gauss(0, 0.3), "train" if at % 4 and at > 56 else "test")
        for at, (name, score) in enumerate(score_set.scores.values_list("image__name", "score"))
    ]
    card = {"simulated": True, "recipe": "default", "photos": {"all": len(predictions)}}
    card |= {"test_mse": 0.09, "test_mse_of_the_mean": 1.0}
    StoredModel.objects.create(study=study, score_set=score_set, card=card, predictions=predictions)
    precisions = {name: rng.random() for name in study.categories.values_list("name", flat=True)}
    ClassifierResult.objects.create(study=study, average_precision=precisions)
    started = time.perf_counter()
    warm_up(study)
    responses = Response.objects.filter(enrolment__study=study).count()
    print(
        f"{slug}: {study.showable_images:,} images, {responses:,} simulated responses; scoring with reliability "
        f"{scored:.1f} s, then filling the cache {time.perf_counter() - started:.1f} s"
    )
    return study


def look(client: Client, study: Study, page: str) -> tuple[float, float, int]:
    """Milliseconds for the first look after scoring, the median of later looks, and a later look's queries."""
    address = study.get_absolute_url() + page.format(gold=study.gold_images()[0].pk)
    times = []
    for _ in range(LOOKS):
        started = time.perf_counter()
        with CaptureQueriesContext(connection) as queries:
            assert client.get(address).status_code == 200, address
        times.append(1000 * (time.perf_counter() - started))
    return times[0], median(times[1:]), len(queries)


def measure() -> None:
    small, paper = prepare("small"), prepare("paper")
    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.create_superuser("benchmark"))
    print("\n| page | first look, ms | later, ms | against a tenth of the size | queries, small and large |")
    print("|---" * 5 + "|")
    for page in PAGES:
        (_, small_later, few), (first, later, many) = look(client, small, page), look(client, paper, page)
        print(f"| /{page} | {first:.0f} | {later:.0f} | {later / small_later:.1f}x | {few}, {many} |")
