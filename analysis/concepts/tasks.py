from datetime import timedelta
from typing import Any

from django.db.models import Q

from analysis.concepts.index import build_index, build_text_index, images_version, is_current
from analysis.concepts.later.results import measure_concepts
from analysis.concepts.models import ClickStream, WaitingClick
from analysis.concepts.unfinished import import_lock, take_back
from analysis.concepts.waiting import admit_waiting
from howhard.jobs.clock import recent
from howhard.jobs.models import Job, Queue
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.jobs.registry import job_task
from howhard.jobs.uploads import delete_uploads
from howhard.progress import Progress

_TURN_SECONDS = 0.5
_RETRY = timedelta(minutes=5)


@job_task("learn", Queue.CLICKS)
def learn(progress: Progress, stream_id: int) -> dict[str, Any]:
    """Learns from a stream's clicks for one turn, and queues again behind other streams if there are more."""
    from analysis.concepts.learning import catch_up, warm_up

    stream = ClickStream.objects.get(pk=stream_id)
    jobs_of(learn, stream.study.job_subject).exclude(ended_at=None).delete()  # or there would be a row a click
    warm_up()
    if more := catch_up(stream, _TURN_SECONDS):
        nudge(stream)
    return {"more": more}


@job_task("describe", Queue.MODEL)
def describe(progress: Progress, stream_id: int, wanted: str) -> None:
    """Builds what is stale of a stream's index, what is in use first. `wanted` only records what it was started for."""
    stream = ClickStream.objects.get(pk=stream_id)
    version = images_version(stream.study)
    if stream.index_version != version:
        build_index(stream, progress)
        nudge(stream)
    if stream.next_backbone:
        build_index(stream, progress, stream.next_backbone)
        nudge(stream)
    if stream.text_model and stream.text_version != version:
        build_text_index(stream, progress)


@job_task("add_photos", Queue.LONG)
def add_photos(progress: Progress, stream_id: int, uploads: list[list[str]]) -> dict[str, Any]:
    from analysis.concepts import catalogue  # here, since every worker loads this module and only one imports

    result = catalogue.add_photos(ClickStream.objects.get(pk=stream_id), uploads, progress)
    delete_uploads(*(place for _, place in uploads))
    if (stream := ClickStream.objects.get(pk=stream_id)).index_file_name or stream.concepts.exists():
        keep_index_current(stream)
    return result


@job_task("measure_rankings", Queue.LONG)
def measure(progress: Progress, stream_id: int) -> None:
    measure_concepts(ClickStream.objects.get(pk=stream_id), progress)


@job_task("take_back_clicks", Queue.LONG)
def take_back_clicks(progress: Progress, stream_id: int) -> None:
    with import_lock(stream := ClickStream.objects.get(pk=stream_id), wait=False) as is_held:
        if is_held:  # or another import has begun, which does this first
            take_back(stream, progress)


def nudge(stream: ClickStream) -> None:
    """Queues learning. Call it after the clicks are committed: a job that is already queued is taken to cover them."""
    enqueue(learn, stream.study.job_subject, stream_id=stream.pk)


def keep_measured(stream: ClickStream) -> Job:
    """Queues the test of its rankings on later clicks. After one that failed or was cancelled, it waits a while."""
    earlier = jobs_of(measure, stream.study.job_subject)
    if job := earlier.filter(Q(ended_at=None) | (recent("ended_at", _RETRY) & ~Q(state=Job.State.DONE))).first():
        return job
    earlier.exclude(ended_at=None).delete()
    return enqueue(measure, stream.study.job_subject, stream_id=stream.pk)


def keep_index_current(stream: ClickStream, again: bool = False) -> None:
    """Queues a rebuild of a stale index. One that failed or was cancelled is repeated only when asked for `again`."""
    version = images_version(stream.study)
    if is_current(stream) or not stream.study.images.with_file().exists():
        return
    wanted = " ".join(filter(None, (stream.backbone, stream.next_backbone, stream.text_model, version)))
    earlier = jobs_of(describe, stream.study.job_subject)
    last = earlier.first()
    gave_up = last and last.arguments["wanted"] == wanted and last.state in (Job.State.FAILED, Job.State.CANCELLED)
    if (again or not gave_up) and not earlier.filter(ended_at=None).exists():
        enqueue(describe, stream.study.job_subject, stream_id=stream.pk, wanted=wanted)


def follow_click_streams() -> None:
    """A chore: takes back a killed import, admits waiting clicks, describes new photos, and repeats a lost nudge."""
    streams = ClickStream.objects.filter(study__hidden="")
    for stream in streams.exclude(unfinished_from=None).select_related("study"):
        with import_lock(stream, wait=False) as is_abandoned:
            subject = stream.study.job_subject
        if is_abandoned and not jobs_of(take_back_clicks, subject).filter(ended_at=None).exists():
            enqueue(take_back_clicks, subject, stream_id=stream.pk)
    for stream in streams.filter(pk__in=WaitingClick.objects.values("stream")).select_related("study"):
        admit_waiting(stream)
    in_use = streams.filter(Q(concepts__isnull=False) | ~Q(index_file_name="")).distinct()
    for stream in in_use.select_related("study"):
        keep_index_current(stream)
        if stream.index_version and stream.concepts.filter(offset__lt=stream.settled_length).exists():
            nudge(stream)
