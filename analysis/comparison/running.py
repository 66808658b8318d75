"""Comparing predictors on a study's active scores, and storing the result."""

from collections import defaultdict
from collections.abc import Sequence

from django.conf import settings

from analysis.comparison.models import Comparison
from analysis.features.sharing import shared_extraction
from analysis.predictors.training import scored_photos
from analysis.scores.score_sets import current_score_set
from annotation.models import LabelledObject, Study
from howhard.progress import Progress, silent
from predictor import recipes
from predictor.comparison.contenders import Contender
from predictor.comparison.table import compare
from predictor.paper_recipe.crops import Crops


@shared_extraction()
def compare_predictors(
    study: Study,
    backbones: Sequence[str],
    crops: Crops,
    default: bool = True,
    finetune: bool = False,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> Comparison:
    score_set = current_score_set(study)
    photos = scored_photos(score_set)
    contenders = []
    if default:
        # It tunes by leave-one-out, so it has half as many photos again to learn from as the other rows.
        contenders.append(Contender("default", "The default model (fits validation too)", recipes.learner("default")))
    if finetune:
        contenders.append(Contender("fine-tuned", "Fine-tuned CNN", recipes.learner("finetuned"), across_classes=False))
    result = compare(
        photos,
        classes_present(study),
        settings.FEATURE_CACHE_DIR,
        backbones=backbones,
        crops=crops,
        contenders=contenders,
        measured_on_people=not score_set.simulated,
        device=device,
        seed=seed,
        progress=progress,
    )
    progress("Storing the comparison", 0, 1)  # the last chance to cancel
    origin = {"study": study.slug, "scores": str(score_set), "simulated": score_set.simulated}
    return Comparison.objects.create(
        study=study, score_set=score_set, settings=result["settings"], result=origin | result
    )


def classes_present(study: Study) -> dict[str, set[str]]:
    """The classes in each image, by its name. As in the paper, an object marked difficult does not count."""
    objects = LabelledObject.objects.filter(image__study=study).exclude(difficult=True)
    found = defaultdict(set)
    for image, name in objects.values_list("image__name", "category__name"):
        found[image].add(name)
    return dict(found)
