from typing import Any

from django.dispatch import receiver

from analysis.scores.tasks import scored
from annotation.models import Study
from howhard.jobs.models import Queue
from howhard.jobs.registry import job_task
from howhard.progress import Progress


@job_task("classify", Queue.MODEL)
def classify(progress: Progress, study_id: int, backbone: str) -> dict[str, Any]:
    from analysis.reports.classifier_ap import measure_ap

    return {"result": measure_ap(Study.objects.get(pk=study_id), backbone, progress).pk}


@receiver(scored)
def update_dashboards(study: Study, **_: Any) -> None:
    from analysis.reports.warming import warm_up

    warm_up(study)
