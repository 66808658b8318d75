"""The forward paths on torch's fake CUDA tensors, which have a device, a shape and a type, but no values.

Like real ones, they refuse to meet a tensor on another device. They have no backward pass and no streams.
"""

from contextlib import ExitStack

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode

from predictor import networks
from predictor.backbone_spec import BackboneSpec
from predictor.backbones.loading import load_backbone
from predictor.finetuning.loader import mirrored
from predictor.finetuning.network import CnnRegressor
from predictor.finetuning.optimiser import Optimiser
from predictor.finetuning.scorer import NetworkScorer
from predictor.one_pass.objects import ObjectHead
from predictor.one_pass.scorer import OnePassScorer
from predictor.one_pass.vectors import FeatureExtractor
from predictor.paper_recipe.network import CropNetwork
from tests.support.datasets import picture
from tests.support.tiny_network import write_backbone, write_dinov2

pytestmark = pytest.mark.database_free
PHOTOS = [picture(0, size=(96, 64)), picture(1, size=(64, 96)), picture(2, size=(96, 64))]


@pytest.fixture(autouse=True)
def convolutions(monkeypatch):
    """Networks are read from their files as usual. From the moment that one moves to CUDA, all tensors are fake.

    Gives the device and the type of each convolution's result.
    """
    found, move = set(), torch.nn.Module.to

    def to(module, device, **options):
        if str(device) == "cuda":
            stack.enter_context(FakeTensorMode(allow_non_fake_inputs=True))
        return move(module, device, **options)

    def numpy(tensor):
        assert not tensor.is_cuda, "numpy cannot read a GPU's memory"
        return np.zeros(tensor.shape, str(tensor.dtype).removeprefix("torch."))

    def note(module, _, result):
        if isinstance(module, torch.nn.Conv2d):
            found.add((result.device.type, result.dtype))

    monkeypatch.setattr(FakeTensorMode, "avoid_device_init", True)  # it would believe the next line
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(networks, "_fault_of", lambda gpu: None)
    monkeypatch.setattr(torch.nn.Module, "to", to)
    monkeypatch.setattr(FakeTensor, "numpy", numpy, raising=False)
    with ExitStack() as stack:
        stack.enter_context(torch.nn.modules.module.register_module_forward_hook(note))
        yield found
    load_backbone.cache_clear()


def object_head(width):
    shapes = {"patch": (width, 4), "context": (width, 4), "hidden_bias": 4, "kinds": (4, 3), "kinds_bias": 3}
    shapes |= {"readout": 2 * 4 + 3 * 3, "readout_bias": 1}
    return ObjectHead({name: np.ones(shape, np.float16) for name, shape in shapes.items()})


@pytest.mark.parametrize(
    ("write", "head", "width"), [(write_dinov2, object_head(64), 4 * 64 + 1), (write_backbone, None, 4 * (192 + 96))]
)
def test_the_default_recipe(tmp_path, convolutions, write, head, width):
    scorer = OnePassScorer(FeatureExtractor(BackboneSpec(write(tmp_path), size=64), head), np.ones(width), 2.0)
    assert list(scorer.raw_scores(PHOTOS, "cuda")) == [2.0] * 3
    assert scorer.region_map(PHOTOS[0], "cuda").ndim == 2
    assert convolutions == {("cuda", torch.float16)}


def test_the_papers_recipe(tmp_path, convolutions):
    network = CropNetwork(BackboneSpec(write_backbone(tmp_path)), "cuda")
    assert network(np.zeros((5, 32, 32, 3), np.uint8)).shape == (5, 96)
    assert convolutions == {("cuda", torch.float32)}


def test_a_fine_tuned_network(convolutions):
    weights = {name: tensor.numpy() for name, tensor in CnnRegressor("test_resnet").state_dict().items()}
    scorer = NetworkScorer("test_resnet", 64, weights)
    assert len(list(scorer.raw_scores(PHOTOS, "cuda"))) == 3
    assert scorer.region_map(PHOTOS[0], "cuda").shape == (2, 2)
    assert convolutions == {("cuda", torch.float32)}


@pytest.mark.parametrize(("capability", "half"), [((7, 5), torch.float16), ((8, 0), torch.bfloat16)])
def test_the_loss_of_a_step_is_in_32_bits_and_reads_nothing_back(monkeypatch, convolutions, capability, half):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda: capability >= (8, 0))
    gpu = torch.device("cuda")
    optimiser = Optimiser(CnnRegressor("test_resnet").with_outputs(3).placed_on(gpu).train(), gpu, 1e-3, 10)
    pixels, targets = torch.zeros(4, 32, 32, 3, dtype=torch.uint8, device=gpu), torch.zeros(4, 3, device=gpu)
    loss = optimiser.loss(mirrored(pixels, targets[:, 0] > 0), targets)  # a fake tensor has no value to read
    assert (loss.device.type, loss.dtype, loss.requires_grad) == ("cuda", torch.float32, True)
    assert convolutions == {("cuda", half)}
    with pytest.raises(RuntimeError, match="same device"):
        optimiser.loss(pixels, targets.cpu())
