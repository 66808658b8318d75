"""Whether training holds up the annotators, scoring or click updates: each is timed without it, and then beside it."""

import asyncio
import time
from statistics import median

from rest_framework.authtoken.models import Token

from analysis.concepts.editing import add_concept, prepare_search
from analysis.concepts.models import Concept
from analysis.concepts.recording import stream_of
from analysis.predictors import tasks as predictor_tasks
from analysis.scores import tasks as score_tasks
from analysis.scores.models import Score, ScoreSet
from annotation.models import Study
from benchmarks.crowd.audit import check
from benchmarks.crowd.client import Client, Traffic
from benchmarks.crowd.paced import PACE_SECONDS, print_waits, seats_for
from benchmarks.crowd.people import Crowd
from benchmarks.crowd.services import Site, wait_for
from benchmarks.crowd.study import PAPERS_IMAGES, SMALL_SIZE, VOC_SIZE, open_study
from benchmarks.dashboards.finished_study import finished_study
from howhard.accounts.models import User
from howhard.jobs.models import Job
from howhard.jobs.queueing import cancel, enqueue

ARRIVAL_SECONDS = 25
CLICKS_A_SCORING = 4


class Researcher:
    """Scores a tenth of the paper's study, and sends clicks, again and again."""

    def __init__(self) -> None:
        self.scored = finished_study("scored", PAPERS_IMAGES // 10, 74)
        self.searched = open_study("searched", 400, SMALL_SIZE)
        self.token = Token.objects.create(user=User.objects.create_superuser("benchmark")).key
        self.clicks = 0

    def prepare(self) -> None:
        prepare_search(stream := stream_of(self.searched), "builtin/edges")
        add_concept(stream, "anything")
        self.score()
        wait_for(lambda: not Job.objects.filter(ended_at=None).exists(), "the search to be ready")

    def score(self) -> float:
        job = enqueue(score_tasks.score, self.scored.job_subject, study_id=self.scored.pk)
        job = wait_for(Job.objects.filter(pk=job.pk, state=Job.State.DONE).first, "scores")
        return (job.ended_at - job.created_at).total_seconds()

    async def click(self, client: Client) -> float:
        self.clicks, started = self.clicks + 1, time.monotonic()
        click = {"study": self.searched.slug, "query": "anything", "image": f"{self.clicks:06}"}
        position = (await client.post("click", "/api/v1/clicks", click, f"Token {self.token}"))["position"]
        await asyncio.to_thread(wait_for, Concept.objects.filter(offset__gte=position).exists, "an update")
        return time.monotonic() - started


def measure(site: Site, seconds: float) -> None:
    """The default recipe is trained on the pictures that the crowd is at work on, with their planted scores."""
    study, researcher = open_study("training", PAPERS_IMAGES, VOC_SIZE), Researcher()
    planted = ScoreSet.objects.create(study=study, method="imported", source="planted", simulated=True, is_active=True)
    scores = study.images.values_list("pk", "planted_difficulty")
    Score.objects.bulk_create(Score(score_set=planted, image_id=image, score=score) for image, score in scores)
    with site.serving():
        researcher.prepare()
        asyncio.run(_run(Crowd(site.port, study, PACE_SECONDS), seats_for(site), study, researcher, seconds))


async def _run(crowd: Crowd, seats: int, study: Study, researcher: Researcher, seconds: float) -> None:
    working = asyncio.create_task(crowd.run(seats, ARRIVAL_SECONDS))
    await asyncio.sleep(ARRIVAL_SECONDS)
    await _watch(f"{seats} simulated people, without training", crowd, researcher, seconds / 3)
    job = await asyncio.to_thread(enqueue, predictor_tasks.train, study.job_subject, study_id=study.pk)
    await _watch("The same, beside training", crowd, researcher, seconds * 2 / 3)
    crowd.stops_at = 0
    await asyncio.to_thread(_end_training, job)
    await working


async def _watch(title: str, crowd: Crowd, researcher: Researcher, seconds: float) -> None:
    crowd.traffic.seconds.clear()
    ends_at, scorings, updates, client = time.monotonic() + seconds, [], [], Client(crowd.port, Traffic())
    while time.monotonic() < ends_at:
        scorings.append(await asyncio.to_thread(researcher.score))
        for _ in range(CLICKS_A_SCORING):
            updates.append(await researcher.click(client))
            await asyncio.sleep(1)
    client.close()
    print(f"\n{title}")
    print_waits(crowd.traffic)
    for name, times in (("scoring", scorings), ("a click's update", updates)):
        print(f"{name}: median {median(times):.2f} s and at most {max(times):.2f} s, of {len(times)}")


def _end_training(job: Job) -> None:
    job.refresh_from_db()
    check(job.state == Job.State.RUNNING, f"training ran all the while ({job.step}: {job.done} of {job.total})")
    cancel(job)
