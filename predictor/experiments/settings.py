"""The experiments and their settings. The command's flags and the page's forms are made from these."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from howhard.errors import HowhardError
from howhard.setting_fields import check_settings, setting
from predictor.backbone_spec import DEFAULT_BACKBONE, EDGE_BACKBONE
from predictor.concepts import choices

if TYPE_CHECKING:
    from predictor.experiments.material import LabelledPhotos, RunContext

NEEDS_TIMM = "the whole network needs a timm backbone, such as timm/resnet18.a1_in1k"
PACINGS = ("linear", "root", "exponential", "steps")
MOST = 1_000_000


@dataclass(frozen=True)
class Settings:
    title: ClassVar[str]
    about: ClassVar[str]
    module: ClassVar[str]
    """Has `run(data, settings, place)`."""
    quick: ClassVar[dict[str, Any]]
    """For a first try, and for tests."""

    backbone: str = setting(DEFAULT_BACKBONE, "what describes the photos")
    photos: int = setting(0, "use a random sample of this many; 0 means all", 0, MOST)
    seed: int = setting(0, "of every random choice", 0, 2**31 - 1)

    def __post_init__(self) -> None:
        check_settings(self)

    def run(self, data: "LabelledPhotos", context: "RunContext") -> dict[str, Any]:
        data = data.sample(self.photos, self.seed)
        return {"photos": len(data.photos), **import_module(self.module).run(data, self, context)}


@dataclass(frozen=True)
class Localization(Settings):
    title = "Localization"
    about = "Find the objects from image labels alone, and see whether starting on the easy images helps."
    module = "predictor.experiments.localization.run"
    quick = {"photos": 80, "iterations": 1, "random_orders": 1, "windows": 200}

    size: int = setting(224, "the side of a square with as many pixels as the backbone is given", 64, 1036)
    windows: int = setting(2000, "the most proposals an image", 1, 10_000)
    batches: int = setting(3, "of positive images, from easy to hard", 2, 20)
    iterations: int = setting(3, "on each batch", 1, 50)
    random_orders: int = setting(3, "runs of the control, which takes the batches in random order", 1, 50)
    c: float = setting(1.0, "the SVM's C", 1e-6, MOST)
    selection: str = setting(
        "overlap",
        "overlap: the window that best fits where the SVM scores high; score: the one that it scores highest",
        choices=("overlap", "score"),
    )
    threshold: float = setting(0.72, "for overlap, the share of an image's top score that counts as high", 0, 1)
    size_preference: float = setting(0.28, "features are multiplied by the window's area to this power", 0, 1)


@dataclass(frozen=True)
class SelfTraining(Settings):
    title = "Self-training"
    about = "Let a classifier label more photos for itself, and see whether picking the easy ones helps."
    module = "predictor.experiments.self_training"
    quick = {"photos": 300, "repeats": 2, "step": 10}

    repeats: int = setting(20, "each with another labelled set", 2, 1000)
    start: int = setting(
        0, "labelled photos to start with; 0 means the paper's 500, or its share of fewer photos", 0, MOST
    )
    step: int = setting(50, "photos added at a time", 1, MOST)
    shortlist: int = setting(
        0, "the least confident that the easiest are taken from; 0 scales the paper's 2,000", 0, MOST
    )
    c: float = setting(10.0, "the SVM's C", 1e-6, MOST)


@dataclass(frozen=True)
class Curriculum(Settings):
    title = "Curriculum"
    about = "Train a network on easy photos first, in random order and on hard photos first, on one budget."
    module = "predictor.experiments.curriculum.run"
    quick = {"photos": 300, "repeats": 2, "epochs": 4}

    network: str = setting(
        "head", "head: two layers on frozen features; whole: a timm backbone too, for a GPU", choices=("head", "whole")
    )
    repeats: int = setting(10, "each with other starting weights and other wrong labels", 2, 1000)
    epochs: int = setting(12, "each of as many photos as the training set has", 2, 1000)
    noise: float = setting(0.4, "the share of photos that get another photo's labels, in the noisy runs", 0.01, 1)
    pacing: str = setting("linear", "how the share of photos in use grows", choices=PACINGS)
    size: int = setting(160, "the photos' side in pixels, for the whole network", 32, 1024)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.network == "whole" and self.backbone in (EDGE_BACKBONE, DEFAULT_BACKBONE):
            raise HowhardError(NEEDS_TIMM)


@dataclass(frozen=True)
class Clicks(Settings):
    title = "Click streams"
    about = "Learn a detector for each class one click at a time, and set it beside SVMs that get all clicks at once."
    module = "predictor.experiments.clicks.run"
    quick = {"photos": 200, "repeats": 2}

    source: str = setting(
        "emulator",
        "emulator: clicks made from the labels; log: the study's own clicks, which need no labels",
        choices=("emulator", "log"),
    )
    held_out: str = setting(
        "test", "validation measures on a third of the training photos, for tuning", choices=("test", "validation")
    )
    repeats: int = setting(5, "each with another stream", 2, 1000)
    kernel: str = setting(choices.KERNEL, "of every SVM", choices=choices.KERNELS)
    gamma: float = setting(choices.GAMMA, "of the RBF kernel", 1e-6, MOST)
    c: float = setting(choices.C, "the online SVM's C", 1e-6, MOST)
    fuzzy_c: float = setting(0.1, "the fuzzy SVM's C", 1e-6, MOST)
    standard_c: float = setting(0.03, "the standard SVM's C", 1e-6, MOST)
    pool: int = setting(choices.POOL, "the recent other clicks that a negative is chosen from", 10, 10_000)
    budget: int = setting(choices.BUDGET, "the most support vectors online", 4, 20_000)


EXPERIMENTS: dict[str, type[Settings]] = {
    "localization": Localization,
    "self-training": SelfTraining,
    "curriculum": Curriculum,
    "clicks": Clicks,
}
