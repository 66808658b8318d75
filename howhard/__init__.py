"""Measure and predict how hard an image is for people to search.

What it exports, such as `howhard.predict`, `howhard.score` and `howhard.embed`, needs no database or settings.
Each loads on first use, so that importing the package pulls in neither Django nor torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from howhard.errors import HowhardError
from howhard.extras import naming_missing_extra
from howhard.telemetry import turn_off_telemetry

if TYPE_CHECKING:
    from analysis.evaluation.grading.evaluating import evaluate
    from analysis.evaluation.inspecting.inspection import inspect
    from analysis.evaluation.splitting.split import split
    from analysis.stats.scoring import score
    from predictor.concepts.embedding_photos import embed
    from predictor.concepts.exporting import load_detector
    from predictor.concepts.online_svm import OnlineSVM
    from predictor.experiments.curriculum.sampler import CurriculumSampler
    from predictor.inference import predict

__version__ = "0.2.0"
__all__ = [
    "CurriculumSampler",
    "HowhardError",
    "OnlineSVM",
    "embed",
    "evaluate",
    "inspect",
    "load_detector",
    "predict",
    "score",
    "split",
]

_HOME_OF = {
    "CurriculumSampler": "predictor.experiments.curriculum.sampler",
    "OnlineSVM": "predictor.concepts.online_svm",
    "embed": "predictor.concepts.embedding_photos",
    "load_detector": "predictor.concepts.exporting",
    "evaluate": "analysis.evaluation.grading.evaluating",
    "inspect": "analysis.evaluation.inspecting.inspection",
    "predict": "predictor.inference",
    "score": "analysis.stats.scoring",
    "split": "analysis.evaluation.splitting.split",
}

turn_off_telemetry()


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'howhard' has no attribute {name!r}")
    with naming_missing_extra(name):
        return getattr(import_module(_HOME_OF[name]), name)
