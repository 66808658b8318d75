from typing import Any

from annotation.models import Study
from howhard.jobs.models import Queue
from howhard.jobs.registry import job_task
from howhard.progress import Progress


@job_task("experiment", Queue.MODEL)
def experiment(progress: Progress, study_id: int, **options: Any) -> dict[str, Any]:
    from analysis.experiments.running import run_experiment

    return {"experiment": run_experiment(Study.objects.get(pk=study_id), progress=progress, **options).pk}
