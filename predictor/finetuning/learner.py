"""Fine-tuning as a `Learner`. torch loads when it runs."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from howhard.errors import HowhardError
from predictor.backbone_spec import EDGE_BACKBONE, BackboneSpec
from predictor.finetuning.pixels import cached_squares
from predictor.finetuning.scorer import NetworkScorer
from predictor.finetuning.settings import DEFAULT_BACKBONE, Settings
from predictor.finetuning.teacher import plan_lesson
from predictor.learning import Fit, ScoredPhoto, TrainingData
from predictor.weights import pin, read_config, weights_folder

METHOD_VERSION = 2  # raise it with any change to how a run goes, so that older checkpoints are not resumed


def learn(data: TrainingData) -> Fit:
    settings, backbone = Settings.from_options(data.options), _backbone(data.backbones)
    if len(data.train) < 2 or len(data.validation) < 2:
        raise HowhardError("fine-tuning needs at least two photos to train on and two to validate on")
    data.progress("Loading the backbone", 0, 1)
    from predictor.finetuning.network import pretrained
    from predictor.finetuning.run import Examples, Run
    from predictor.networks import choose_device

    device, spec = choose_device(data.device), pin(BackboneSpec(backbone))
    config = read_config(weights := weights_folder(spec))
    network = pretrained(weights, config, settings.size)

    (folder := data.cache_dir / "finetuning").mkdir(parents=True, exist_ok=True)
    # Sorted, so that the same photos in another order make the same run.
    train, validation = (sorted(part, key=_identity) for part in (data.train, data.validation))
    lesson = plan_lesson(replace(data, train=train), settings)
    pixels = cached_squares([*lesson.photos, *validation], settings.size, folder, data.progress)
    # Not the targets themselves: their last digits differ between machines, and a run may move to another.
    identities = [*(list(map(_identity, part)) for part in (train, validation)), sorted(lesson.inherited)]
    revisions = [spec.revision, lesson.teacher and lesson.teacher["revision"]]
    depends_on = [METHOD_VERSION, identities, config, revisions, asdict(settings), data.seed, device.type]
    key = hashlib.sha256(json.dumps(depends_on, sort_keys=True).encode()).hexdigest()[:24]
    run = Run(
        network.with_outputs(lesson.targets.shape[1]),
        Examples(pixels[: len(lesson.photos)], lesson.targets.astype(np.float32)),
        Examples(pixels[len(lesson.photos) :], np.array([photo.score for photo in validation])),
        settings,
        device,
        data.seed,
        folder / f"run-{key}.safetensors",
        data.progress,
    )
    last = run.finish()

    # Halving the matrices halves the file. The vectors are small, and a running variance can overflow a half.
    kept = {name: tensor.half() if tensor.ndim > 1 else tensor for name, tensor in last.best.items()}
    network.load_state_dict(kept)
    raw = dict(zip(map(_identity, validation), run.validation_raw().tolist(), strict=True))
    kept |= {name: kept[name][:1] for name in ("head.weight", "head.bias")}  # the hints have served
    row_of = {photo.content_hash: row for row, photo in enumerate([*lesson.photos, *validation])}
    rows = np.array([row_of[photo.content_hash] for photo in [*data.train, *data.validation]])
    return Fit(
        NetworkScorer(config["architecture"], settings.size, {name: tensor.numpy() for name, tensor in kept.items()}),
        np.array([raw[_identity(photo)] for photo in data.validation]),
        spec.backbone,
        {
            "regressor": "a CNN fine-tuned end to end" + (", with a teacher" if lesson.teacher else ""),
            "teacher": lesson.teacher,
            "revision": spec.revision,
            "settings": asdict(settings),
            "best_epoch": last.best_epoch,
            "validation_tau_by_epoch": last.taus,
        },
        inherited=lesson.inherited,
        inherited_appearances=lesson.inherited_appearances,
        features=lambda places: run.mean_features(pixels, rows[places]),
    )


def _backbone(backbones: Sequence[str]) -> str:
    if len(backbones) > 1:
        raise HowhardError(f"fine-tuning takes one backbone, not {len(backbones)}")
    if EDGE_BACKBONE in backbones:
        raise HowhardError(f"{EDGE_BACKBONE} is no network, so it cannot be fine-tuned; try {DEFAULT_BACKBONE}")
    return backbones[0] if backbones else DEFAULT_BACKBONE


def _identity(photo: ScoredPhoto) -> tuple[str, float]:
    return photo.content_hash, float(photo.score)
