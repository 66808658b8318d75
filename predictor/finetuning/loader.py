"""Batches that are already on the device when the network asks for them."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

AHEAD = 3


def prefetched(batches: Iterable[Sequence[np.ndarray]], device: torch.device) -> Iterator[list[torch.Tensor]]:
    """A thread reads the next batches. On CUDA it also pins them, and copies them on a stream of its own."""
    remaining = iter(batches)
    copying = torch.cuda.Stream(device) if device.type == "cuda" else None

    def fetch() -> tuple[list[torch.Tensor], torch.cuda.Event | None] | None:
        if (arrays := next(remaining, None)) is None:
            return None
        tensors = [torch.from_numpy(array) for array in arrays]
        if copying is None:
            return tensors, None
        with torch.cuda.stream(copying):
            return [tensor.pin_memory().to(device, non_blocking=True) for tensor in tensors], copying.record_event()

    with ThreadPoolExecutor(max_workers=1) as reader:  # one, which keeps the order
        ahead = deque(reader.submit(fetch) for _ in range(AHEAD))
        while fetched := ahead.popleft().result():
            ahead.append(reader.submit(fetch))
            tensors, copied = fetched
            if copied is not None:
                computing = torch.cuda.current_stream(device)
                computing.wait_event(copied)
                for tensor in tensors:
                    tensor.record_stream(computing)  # or the next copy could reuse its memory too early
            yield tensors


def mirrored(pixels: torch.Tensor, chosen: torch.Tensor) -> torch.Tensor:
    """The chosen photos with left and right exchanged: the one augmentation that leaves a search as hard as it was."""
    return torch.where(chosen.view(-1, 1, 1, 1), pixels.flip(2), pixels)
