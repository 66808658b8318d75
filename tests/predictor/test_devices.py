"""Which device is chosen, with the CPU standing in for a card that works, or for one that torch has no kernels for."""

import warnings

import pytest
import torch

from howhard.errors import HowhardError
from predictor import networks
from predictor.backbones import loading
from predictor.networks import choose_device

pytestmark = pytest.mark.database_free
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def card(monkeypatch):
    """Puts in a card, whose first tensor raises `error`."""
    ones = torch.ones

    def put_in(error=None):
        def on_the_card(*shape, device):
            if error:
                warnings.warn("Found GPU0, which is of compute capability 6.1.\nThis torch supports...", stacklevel=1)
                raise error
            return ones(*shape)

        monkeypatch.setattr(torch, "ones", on_the_card)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(loading, "_has_cuda_driver", lambda: True)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.delenv("HOWHARD_DEVICE", raising=False)
    networks._best_device.cache_clear()
    yield put_in
    networks._best_device.cache_clear()


def chosen(name):
    assert choose_device(name).type == loading.settled_device(name)
    return choose_device(name).type


def test_cuda_is_chosen_where_it_works(card):
    assert chosen("auto") == "cpu"
    with pytest.raises(HowhardError, match="no GPU"):
        choose_device("cuda")
    card()
    assert [chosen(name) for name in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]


def test_a_card_with_no_kernels_is_passed_over_with_one_line(card, caplog, recwarn):
    card(RuntimeError(f"{NO_KERNEL}\nCUDA kernel errors might be asynchronously reported"))
    assert chosen("auto") == chosen("auto") == "cpu"
    assert caplog.messages == [f"Using the CPU, because torch {torch.__version__} cannot run on this GPU ({NO_KERNEL})"]
    assert not recwarn
    with pytest.raises(HowhardError, match=f"CUDA was asked for, but .*{NO_KERNEL}"):
        choose_device("cuda")


def test_a_full_card_is_tried_again(card):
    card(torch.OutOfMemoryError())
    with pytest.raises(HowhardError, match="the GPU ran out of memory"):
        choose_device("auto")
    card()
    assert chosen("auto") == "cuda"


def test_a_server_says_what_auto_means(card, monkeypatch):
    monkeypatch.setenv("HOWHARD_DEVICE", "cuda")
    with pytest.raises(HowhardError, match="no GPU"):
        loading.settled_device("auto")
    card()
    monkeypatch.setenv("HOWHARD_DEVICE", "cpu")
    assert (chosen("auto"), chosen("cuda")) == ("cpu", "cuda")
    monkeypatch.setenv("HOWHARD_DEVICE", "gpu")
    with pytest.raises(HowhardError, match="HOWHARD_DEVICE must be one of auto, cpu, cuda, not 'gpu'"):
        loading.settled_device("auto")
