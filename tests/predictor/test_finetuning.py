"""Fine-tuning a tiny random network to count clutter."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import safetensors.numpy
import torch
from PIL import Image

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto, content_hash
from predictor.finetuning import optimiser, run
from predictor.finetuning.learner import learn
from predictor.finetuning.loader import mirrored, prefetched
from predictor.finetuning.loss import lesson_loss, ranking_loss
from predictor.finetuning.optimiser import half_precision
from predictor.finetuning.scorer import NetworkScorer
from predictor.learning import ScoredPhoto, TrainingData
from predictor.metrics import kendall_tau
from tests.support.datasets import encoded, picture
from tests.support.tiny_network import QUICK, write_backbone

pytestmark = pytest.mark.database_free


class Killed(BaseException):
    pass


def scored(number):
    data = encoded(picture(number, clutter=2 + number), "PNG")
    return ScoredPhoto(f"p{number}", content_hash(data), partial(bytes, data), 2 + number / 20)


@pytest.fixture(scope="module")
def training_data(tmp_path_factory):
    folder, photos = tmp_path_factory.mktemp("finetuning"), [scored(number) for number in range(48)]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on a network this small, more only spin
    train, backbone = [photo for at, photo in enumerate(photos) if at % 3], write_backbone(folder / "backbone")
    yield TrainingData(train, photos[::3], folder / "cache", (str(backbone),), QUICK, "cpu")
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def fit(training_data):
    return learn(training_data)


@pytest.fixture
def scripted_taus(monkeypatch):
    """Sets the validation taus, and with them the epoch that is kept."""
    return lambda *taus: monkeypatch.setattr(run, "kendall_tau", lambda *_, left=iter(taus): next(left))  # noqa: B008


def watched(training_data, kill_at=None):
    """The fit, and the steps of learning that were reported."""
    steps = []

    def progress(step, done, total):
        if step.startswith("Epoch"):
            steps.append((int(step.split()[1]), done))
            if steps[-1] == kill_at:
                raise Killed

    return learn(replace(training_data, progress=progress)), steps


def same_weights(first, second):
    assert first.scorer.weights.keys() == second.scorer.weights.keys()
    return all(np.array_equal(tensor, second.scorer.weights[name]) for name, tensor in first.scorer.weights.items())


def test_it_learns_and_its_file_scores_as_it_was_validated(training_data, fit):
    assert kendall_tau(fit.validation_raw, [photo.score for photo in training_data.validation]) > 0.6
    again = NetworkScorer.from_file(*fit.scorer.to_file())
    raw = list(again.raw_scores([lambda: b"no photo", *(photo.source for photo in training_data.validation)], "cpu"))
    assert isinstance(raw[0], DamagedPhoto)
    assert raw[1:] == pytest.approx(fit.validation_raw, abs=1e-4)
    readings = again.readings([training_data.validation[0].source, training_data.train[1].source], "cpu")
    learned = fit.features(np.array([len(training_data.train), 1]))
    np.testing.assert_allclose(learned, [each.features for each in readings], atol=1e-3)


def test_with_no_teacher_and_no_epoch_only_the_head_is_fitted(training_data, tmp_path):
    frozen = learn(replace(training_data, cache_dir=tmp_path, options=QUICK | {"epochs": 0, "teacher_share": 0}))
    given = safetensors.numpy.load_file(f"{training_data.backbones[0]}/model.safetensors")["conv1.0.weight"]
    assert np.array_equal(frozen.scorer.weights["body.conv1.0.weight"], given.astype(np.float16))
    assert frozen.details["teacher"] is None
    assert kendall_tau(frozen.validation_raw, [photo.score for photo in training_data.validation]) > 0.4


def test_the_map_adds_up_to_the_score_and_points_at_the_clutter(fit):
    photo = Image.new("RGB", (96, 72), (220, 220, 220))
    photo.paste(picture(1, clutter=30, size=(40, 30)), (54, 40))
    regions = fit.scorer.region_map(photo, "cpu")
    assert regions.sum() == pytest.approx(next(fit.scorer.raw_scores([photo], "cpu")), abs=1e-4)
    assert regions.argmax() == regions.size - 1
    assert fit.scorer.region_map(lambda: b"no photo", "cpu") is None


@pytest.mark.parametrize(("seconds", "kill_at", "first_step"), [(0, (2, 2), (2, 3)), (1e9, (2, 2), (2, 1))])
def test_a_killed_run_ends_with_the_same_weights(
    training_data, tmp_path, monkeypatch, scripted_taus, seconds, kill_at, first_step
):
    monkeypatch.setattr(run, "SECONDS_BETWEEN_CHECKPOINTS", seconds)
    scripted_taus(*[0.1, 0.2, 0.3] * 2)
    whole = learn(replace(training_data, cache_dir=tmp_path / "whole"))
    with pytest.raises(Killed):
        watched(replace(training_data, cache_dir=tmp_path), kill_at)
    resumed, steps = watched(replace(training_data, cache_dir=tmp_path))
    assert steps[0] == first_step
    assert resumed.details["best_epoch"] == 2
    assert same_weights(whole, resumed)


@pytest.mark.parametrize("halves", [(torch.bfloat16, torch.float16), (torch.float16, torch.bfloat16)])
def test_a_run_resumes_on_a_card_with_the_other_half_precision(training_data, tmp_path, monkeypatch, halves):
    """The CPU stands in for both cards, with torch's own autocast and loss scaling."""
    monkeypatch.setattr(optimiser, "half_precision", lambda device, left=iter(halves): next(left))  # noqa: B008
    small = replace(training_data, train=training_data.train[::4], cache_dir=tmp_path, options=QUICK | {"size": 32})
    with pytest.raises(Killed):
        watched(small, kill_at=(2, 1))
    resumed, steps = watched(small)
    assert steps == [(2, 1)]
    assert None not in resumed.details["validation_tau_by_epoch"]


def test_it_stops_early_and_keeps_the_best_epoch(training_data, tmp_path, scripted_taus):
    def fitted(name, *taus):
        scripted_taus(*taus)
        return learn(replace(training_data, cache_dir=tmp_path / name, options=QUICK | {"epochs": 9, "patience": 1}))

    rose, diverged, fell = fitted("a", 0.1, 0.5, 0.4), fitted("b", 0.1, 0.5, float("nan")), fitted("c", 0.5, 0.4)
    assert (rose.details["best_epoch"], rose.details["validation_tau_by_epoch"]) == (1, [0.1, 0.5, 0.4])
    assert diverged.details["validation_tau_by_epoch"] == [0.1, 0.5, None]
    assert same_weights(rose, diverged)
    # End to end: one epoch moved even the first layer.
    assert not np.array_equal(rose.scorer.weights["body.conv1.0.weight"], fell.scorer.weights["body.conv1.0.weight"])


def test_a_checkpoint_serves_only_its_own_data_and_settings(training_data, fit, tmp_path):
    unread = [replace(photo, source=None) for photo in reversed(training_data.train)]
    again, steps = watched(replace(training_data, train=unread))
    assert same_weights(fit, again)
    assert not steps
    rescored = [replace(training_data.train[0], score=9.0), *training_data.train[1:]]
    other_weights = (str(write_backbone(tmp_path, seed=1)),)
    changes = {"train": rescored, "seed": 1, "options": QUICK | {"learning_rate": 0.001}, "backbones": other_weights}
    changes["unscored"] = [scored(48)]
    for name, value in changes.items():
        with pytest.raises(Killed):
            watched(replace(training_data, **{name: value}), kill_at=(1, 1))


def test_damaged_cache_files_are_made_again(training_data, fit):
    for file in (training_data.cache_dir / "finetuning").iterdir():
        file.write_bytes(file.read_bytes()[:1000])
    again, steps = watched(training_data)
    assert steps[0] == (1, 1)
    assert same_weights(fit, again)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"options": {"epoch": 3}}, "no option 'epoch'; it has epochs, size"),
        ({"options": {"epochs": 1.5}}, "epochs must be a whole number"),
        ({"options": {"batch_size": 1}}, "batch_size must be from 2 to 4,096"),
        ({"options": {"size": float("inf")}}, "size must be a whole number"),
        ({"options": {"learning_rate": float("nan")}}, "learning_rate must be from"),
        ({"options": {"learning_rate": "fast"}}, "learning_rate must be a number"),
        ({"options": {"teacher": 1}}, "teacher must be a name or a folder"),
        ({"options": {"teacher_share": True}}, "teacher_share must be a number"),
        ({"backbones": ("a", "b")}, "takes one backbone"),
        ({"backbones": ("builtin/edges",)}, "cannot be fine-tuned"),
        ({"validation": [scored(1), replace(scored(2), source=lambda: b"cut")]}, "image p2: the file is not"),
    ],
)
def test_mistakes_are_named(training_data, tmp_path, change, cause):
    with pytest.raises(HowhardError, match=cause):
        learn(replace(training_data, cache_dir=tmp_path, **change))


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('{"model_type": "dinov2"}', "needs a timm CNN"),
        ('{"architecture": "no_such_net"}', "no architecture named"),
        ('{"architecture": "test_efficientnet"}', "cannot be fine-tuned"),
        ("{", "not JSON"),
    ],
)
def test_a_wrong_backbone_folder_is_named(training_data, tmp_path, config, cause):
    write_backbone(tmp_path)
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(HowhardError, match=cause):
        learn(replace(training_data, backbones=(str(tmp_path),)))


def test_the_loss_minds_the_order():
    targets = torch.tensor([0.0, 0.5])
    in_order, swapped = targets + torch.tensor([-0.5, 0.5]), targets + torch.tensor([0.5, -0.5])  # equal squared error
    assert ranking_loss(in_order, targets) < ranking_loss(swapped, targets)
    assert ranking_loss(torch.ones(3), torch.ones(3)) == 0
    assert lesson_loss(torch.tensor([[1.0, 3, 4], [1, 0, 0]]), torch.tensor([[1.0, 0, 0]] * 2)) == (9 + 16) / 2


def test_batches_come_in_order_and_are_mirrored_left_to_right():
    pixels, cpu = np.arange(2 * 2 * 3 * 3, dtype=np.uint8).reshape(2, 2, 3, 3), torch.device("cpu")
    batches = list(prefetched(([pixels + number, np.array([True, False])] for number in range(9)), cpu))
    assert [int(batch.min()) for batch, _ in batches] == list(range(9))
    assert np.array_equal(mirrored(*batches[0]), [pixels[0, :, ::-1], pixels[1]])
    assert half_precision(cpu) is None


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_on_cuda_a_killed_run_ends_with_the_same_weights(training_data, tmp_path, scripted_taus):
    scripted_taus(*[0.1, 0.2, 0.3] * 2)
    on_gpu = replace(training_data, device="cuda", cache_dir=tmp_path)
    whole = learn(replace(on_gpu, cache_dir=tmp_path / "whole"))
    with pytest.raises(Killed):
        watched(on_gpu, kill_at=(2, 2))
    assert same_weights(whole, learn(on_gpu))
