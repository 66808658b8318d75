"""Real workers with separate data folders train one model, and one of them is killed midway."""

from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from analysis.features.sharing import SHARD_PHOTOS
from analysis.predictors import tasks
from analysis.predictors.models import StoredModel
from analysis.predictors.training import scored_photos
from analysis.scores.models import Score
from howhard import storage
from howhard.jobs.models import Job
from howhard.jobs.queueing import enqueue, revive_silent_jobs
from predictor.model import Model
from predictor.training import train
from tests.cluster.conftest import kill
from tests.cluster.relay import Relay
from tests.support.server import wait_until
from tests.support.studies import make_study
from tests.support.tiny_network import write_dinov2_without_torch

SHARD = SHARD_PHOTOS["cpu"]
PHOTOS = 4 * SHARD  # three shards to learn from, and one to test on


@pytest.fixture(scope="module")
def choices(tmp_path_factory):
    backbone = write_dinov2_without_torch(tmp_path_factory.mktemp("backbone"))
    return {"backbones": [backbone], "options": {"size": 64}, "device": "cpu"}


@pytest.fixture
def score_set(machine):
    study = make_study(images=PHOTOS)
    scores = study.score_sets.create(method="imported", is_active=True)
    images = study.images.order_by("name")
    Score.objects.bulk_create(
        Score(score_set=scores, image=image, score=2 + at / 99) for at, image in enumerate(images)
    )
    return scores


def model_of(job):
    wait_until(lambda: job.refresh_from_db() or job.is_over)
    assert job.state == "done", job.error
    assert list(Job.objects.exclude(task=tasks.head_to_head.name)) == [job], "a shard's job was left behind"
    return StoredModel.objects.get()


def assert_same_as_alone(stored, choices, folder):
    """Alone: no shards, no bucket for the features, and an empty cache."""
    alone = train(scored_photos(stored.score_set), folder, **choices)
    shared = Model.from_bytes(storage.read(stored.file_name), "shared")
    assert np.array_equal(shared.scorer.weights, alone.model.scorer.weights)
    assert stored.predictions == [[*row, alone.left_out.get(row[0])] for row in alone.predictions]


def test_a_helper_is_killed_in_its_second_shard(score_set, choices, machine, endpoint, tmp_path):
    with Relay(endpoint, hold_after=0) as trainer, Relay(endpoint, hold_after=SHARD + 10) as helper:
        machine("worker", "model", AWS_ENDPOINT_URL=trainer.url)
        job = enqueue(tasks.train, study_id=score_set.study_id, **choices)
        wait_until(trainer.holding.is_set)
        process = machine("worker", "model", AWS_ENDPOINT_URL=helper.url)
        wait_until(helper.holding.is_set)
        kill(process)
        assert sorted(Job.objects.exclude(pk=job.pk).values_list("state", flat=True)) == ["done", "running"]
        trainer.released.set()
        stored = model_of(job)
    assert len(trainer.photos) == PHOTOS - SHARD
    assert_same_as_alone(stored, choices, tmp_path / "alone")


def test_the_trainer_is_killed_and_another_goes_on_alone(score_set, choices, machine, endpoint, tmp_path):
    with Relay(endpoint, hold_after=SHARD + 10) as first, Relay(endpoint, hold_after=PHOTOS) as second:
        process = machine("worker", "model", AWS_ENDPOINT_URL=first.url)
        job = enqueue(tasks.train, study_id=score_set.study_id, **choices)
        wait_until(first.holding.is_set)
        kill(process)
        Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now() - timedelta(minutes=1))
        revive_silent_jobs()
        machine("worker", "model", AWS_ENDPOINT_URL=second.url)
        stored = model_of(job)
    assert len(second.photos) == PHOTOS - SHARD
    assert_same_as_alone(stored, choices, tmp_path / "alone")
