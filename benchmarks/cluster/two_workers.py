"""Two real model workers with separate data folders train on a study, and the helper is killed midway.

Set the variables of docs/deployment.md for an installation that has a bucket, no running model worker and no stored
features yet. Then: python -m benchmarks.cluster.two_workers STUDY
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import django
import numpy as np

os.environ["DJANGO_SETTINGS_MODULE"] = "howhard.settings"
django.setup()

from analysis.predictors import tasks  # noqa: E402
from analysis.predictors.models import StoredModel  # noqa: E402
from analysis.predictors.training import scored_photos  # noqa: E402
from annotation.studies.lookup import find_study  # noqa: E402
from benchmarks.crowd.services import kill_outright  # noqa: E402
from howhard import storage  # noqa: E402
from howhard.jobs.models import Job  # noqa: E402
from howhard.jobs.queueing import enqueue  # noqa: E402
from predictor.model import Model  # noqa: E402
from predictor.training import train  # noqa: E402

KILLED_IN_SHARD = 3


def start_worker(stack: ExitStack) -> subprocess.Popen:
    own = {"HOWHARD_DATA_DIR": stack.enter_context(TemporaryDirectory()), "HOWHARD_THREADS": "1"}
    worker = subprocess.Popen([sys.executable, "-m", "howhard", "worker", "model"], env=os.environ | own)
    stack.callback(worker.wait)
    stack.callback(worker.kill)
    return worker


def train_with_a_death(study_id: int) -> StoredModel:
    with ExitStack() as stack:
        start_worker(stack)
        job, helper, begun = enqueue(tasks.train, study_id=study_id, device="cpu"), None, set()
        while not job.is_over:
            time.sleep(0.1)
            job.refresh_from_db()
            if job.state == Job.State.RUNNING and helper is None:
                helper = start_worker(stack)
            running = Job.objects.filter(subject__startswith="shard:", state=Job.State.RUNNING, done__gt=0)
            begun |= set(running.values_list("pk", flat=True))
            if len(begun) == KILLED_IN_SHARD and helper.returncode is None:
                kill_outright(helper.pid)
                helper.wait()
                print(f"The helper was killed in its shard {len(begun)}, at photo {job.done:,} of {job.total:,}.")
    print(f"The job is {job.state} {job.error}; shards stored: {len(list(storage.stored_names('features')))}.")
    return StoredModel.objects.get(pk=job.result["model"])


stored = train_with_a_death(find_study(sys.argv[1]).pk)
with TemporaryDirectory() as cache:
    alone = train(scored_photos(stored.score_set), Path(cache), device="cpu")
shared = Model.from_bytes(storage.read(stored.file_name), stored.file_name)
gap = max(abs(ours[2] - theirs[2]) for ours, theirs in zip(stored.predictions, alone.predictions, strict=True))
print(f"Beside one process with no shards, on {len(alone.predictions):,} photos:")
print(f"  the same weights: {np.array_equal(shared.scorer.weights, alone.model.scorer.weights)}")
print(f"  the largest difference in a prediction: {gap}")
print(f"  test tau: {stored.card['test_tau']:.4f} and {alone.model.card['test_tau']:.4f}")
