from typing import Any

from annotation.models import Study
from howhard.jobs.models import Queue
from howhard.jobs.registry import job_task
from howhard.progress import Progress


@job_task("compare", Queue.MODEL)
def compare(progress: Progress, study_id: int, crops: dict[str, Any], **options: Any) -> dict[str, Any]:
    from analysis.comparison.running import compare_predictors
    from predictor.paper_recipe.crops import Crops

    study = Study.objects.get(pk=study_id)
    return {"comparison": compare_predictors(study, crops=Crops(**crops), progress=progress, **options).pk}
