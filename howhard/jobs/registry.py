"""The kinds of job, by the names that their rows hold."""

from collections.abc import Callable
from typing import Any, NamedTuple

from howhard.jobs.models import Queue


class Task(NamedTuple):
    name: str
    queue: Queue
    work: Callable[..., Any]


TASKS: dict[str, Task] = {}
"""Filled as a worker imports the modules that `howhard.celery` lists."""


def job_task(name: str, queue: Queue) -> Callable[[Callable[..., Any]], Task]:
    """Registers `work(progress, **arguments)`, which returns the job's result. A change of `name` needs a migration."""

    def register(work: Callable[..., Any]) -> Task:
        TASKS[name] = Task(name, queue, work)
        return TASKS[name]

    return register
