"""The demo: one study that visitors can annotate, a twin that simulated people have finished, and an evaluation."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.base import ContentFile
from django.db import transaction
from PIL import Image

from analysis.evaluation.levels import DEFAULT_LEVELS
from analysis.evaluation_page.tasks import evaluate
from analysis.predictors.training import train_predictor
from analysis.reports.classifier_ap import measure_ap
from analysis.reports.warming import warm_up
from analysis.scores.score_sets import score_study
from annotation.collecting.lifecycle import change_state
from annotation.datasets.records import Dataset
from annotation.importing.images import import_images
from annotation.models import Study
from annotation.simulation.crowd import simulate
from annotation.simulation.displays import generate_displays, with_wrong_labels
from annotation.simulation.toy_detector import detect
from howhard.files.csv_export import csv_lines
from howhard.jobs.queueing import enqueue
from howhard.jobs.uploads import store_upload
from predictor.backbone_spec import EDGE_BACKBONE

DISPLAYS = 160
WRONG_LABELS = 2  # for the dashboard that finds them


@transaction.atomic
def create_demo(announce: Callable[[str], None], displays: int = DISPLAYS) -> Study:
    """Returns the study for visitors. Studies that already have these names are left as they are."""
    visitors, visitors_is_new = Study.objects.get_or_create(
        slug="demo", defaults={"name": "Demo: find the shape", "questions_per_person": 40, "block_size": 20}
    )
    twin, twin_is_new = Study.objects.get_or_create(
        slug="demo-simulated", defaults={"name": "Demo: a finished study", "questions_per_person": 80}
    )
    if not (visitors_is_new or twin_is_new):
        return visitors
    announce("Making the demo studies, which takes about half a minute the first time...")
    with TemporaryDirectory() as folder:
        dataset, difficulty = generate_displays(Path(folder), displays)
        if visitors_is_new:
            import_images(visitors, dataset)
            change_state(visitors, Study.State.OPEN)
        if twin_is_new:
            shown = {image.name: {item.category for item in image.objects} for image in dataset.images}
            import_images(twin, with_wrong_labels(dataset, WRONG_LABELS))
            simulate(twin, is_there=lambda asked: asked.category.name in shown[asked.image.name], planted=difficulty)
            twin.refresh_from_db()
            score_study(twin, "paper")
            score_study(twin, "model")
            warm_up(twin)
            train_predictor(twin, backbones=[EDGE_BACKBONE])
            measure_ap(twin, EDGE_BACKBONE)
            _evaluate_toy_detector(twin, dataset)
    return visitors


def _evaluate_toy_detector(study: Study, displays: Dataset) -> None:
    """As the Evaluate page would, once a worker is up."""
    rows = ([image.name, *found] for image in displays.images for found in detect(Image.open(str(image.photo))))
    table = "".join(csv_lines(["image", "class", "confidence", "xmin", "ymin", "xmax", "ymax"], rows))
    enqueue(
        evaluate,
        study.job_subject,
        files={"predictions": ["toy-detector.csv", store_upload(ContentFile(table.encode()))]},
        study_id=study.pk,
        model_id=None,
        options={"levels": DEFAULT_LEVELS, "classes": "", "boxes": "", "format": "", "encoding": ""},
    )
