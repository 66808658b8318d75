"""Training the object head. Importing this module loads torch.

A score is one noisy number a photo, while its boxes say something about every patch. So the network learns mostly to
mark objects, and only on the side to score: that keeps it from learning the noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import linalg
from torch import nn
from torch.nn import functional

from predictor.backbones import Layer
from predictor.bundling.boxes import Boxes, facts, object_map
from predictor.one_pass.objects import ObjectHead, joined_tokens, pool_objects

_COMPONENTS = 384
_HIDDEN = 128
_EPOCHS = 6  # of which each shows a photo both ways round
_BATCH = 32
_PLACES_SHOWN = 80
_DROPPED_COMPONENTS = 0.1
_SHIFT = 1.2
_LEARNING_RATE = 3e-3
_WEIGHTS = {"map": 40.0, "classes": 3.0, "score": 2.0, "teacher": 0.5, "facts": 0.5}


@dataclass(frozen=True)
class Examples:
    """By photo. The tokens are on their principal components: `(token - centre) @ basis`."""

    tokens: torch.Tensor
    maps: torch.Tensor
    facts: torch.Tensor
    centre: np.ndarray
    basis: np.ndarray
    classes: int

    @classmethod
    def of(cls, layers: Sequence[Sequence[Layer]], boxes: Sequence[Boxes], classes: int) -> "Examples":
        centre, basis = _components(np.concatenate([joined_tokens(each)[0, ::13] for each in layers], dtype=np.float32))
        tokens, maps = [], []
        places = int(np.median([np.prod(each[0].grid.shape[1:3]) for each in layers]))
        for its_layers, its_boxes in zip(layers, boxes, strict=True):
            rows, columns = its_layers[0].grid.shape[1:3]
            chosen = np.linspace(0, rows * columns - 1, places).round().astype(int)
            tokens.append(((joined_tokens(its_layers)[0, chosen] - centre) @ basis).astype(np.float16))
            maps.append(object_map(its_boxes, rows, columns, classes)[chosen].astype(np.float16))
        known = np.array([facts(each) for each in boxes], np.float32)
        known = (known - known.mean(axis=0)) / known.std(axis=0).clip(1e-6)
        by_photo = {"tokens": tokens, "maps": maps, "facts": known}
        tensors = {name: torch.from_numpy(np.array(part)) for name, part in by_photo.items()}
        return cls(**tensors, centre=centre, basis=basis, classes=classes)


def train_head(examples: Examples, rows: np.ndarray, targets: np.ndarray, teacher: np.ndarray) -> ObjectHead:
    """On the photos at `rows`, which `targets` and `teacher` belong to."""
    return ObjectHead(_train(examples, rows, np.column_stack([targets, teacher])).folded(examples))


class _Network(nn.Module):
    def __init__(self, examples: Examples) -> None:
        super().__init__()
        width, kinds = examples.tokens.shape[2], examples.maps.shape[2]
        self.patch, self.context = nn.Linear(width, _HIDDEN), nn.Linear(width, _HIDDEN, bias=False)
        self.kinds = nn.Linear(_HIDDEN, kinds)
        self.norm = nn.BatchNorm1d(pooled := 2 * _HIDDEN + 3 * kinds)
        self.readout = nn.Linear(pooled, 2 + examples.facts.shape[1])
        nn.init.zeros_(self.context.weight)
        nn.init.zeros_(self.readout.weight)
        nn.init.constant_(self.kinds.bias, -3)  # most patches lie in no box of a given class

    def forward(self, tokens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The patches' logits, and the photo's score, teacher's score and facts."""
        hidden = functional.relu(self.patch(tokens) + 0.3 * self.context(tokens.mean(dim=1))[:, None])
        logits = self.kinds(hidden)
        return logits, self.readout(functional.dropout(self.norm(pool_objects(hidden, logits)), 0.3, self.training))

    def folded(self, examples: Examples) -> dict[str, np.ndarray]:
        """As `ObjectHead` takes it: on raw tokens, with the score as the only output."""
        own = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        patch, context = (examples.basis @ matrix.T for matrix in (own["patch.weight"], 0.3 * own["context.weight"]))
        patch, context = patch.astype(np.float16), context.astype(np.float16)
        reading = own["readout.weight"][0]
        readout = reading * own["norm.weight"] / np.sqrt(own["norm.running_var"] + self.norm.eps)
        return {
            "patch": patch,
            "context": context,
            "hidden_bias": own["patch.bias"] - examples.centre @ patch - examples.centre @ context,
            "kinds": own["kinds.weight"].T,
            "kinds_bias": own["kinds.bias"],
            "readout": readout,
            "readout_bias": own["readout.bias"][:1] + reading @ own["norm.bias"] - readout @ own["norm.running_mean"],
        }


def _train(examples: Examples, rows: np.ndarray, targets: np.ndarray) -> _Network:
    torch.manual_seed(0)
    network, size = _Network(examples), min(_BATCH, len(rows))
    batches = len(rows) // size
    optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, _EPOCHS * batches, pct_start=0.15)
    wanted, photos = torch.tensor(targets, dtype=torch.float32), torch.tensor(rows)
    present = examples.maps[:, :, : examples.classes].amax(dim=1).float().round()
    between_photos = examples.tokens[photos[:512]].float().mean(dim=1).std(dim=0)
    for _ in range(_EPOCHS):
        for batch in torch.randperm(len(rows))[: batches * size].view(batches, size):
            these, shown = photos[batch], torch.randperm(examples.tokens.shape[1])[:_PLACES_SHOWN]
            logits, outputs = network(_disturbed(examples.tokens[these[:, None], shown].float(), between_photos))
            maps = examples.maps[these[:, None], shown].float()
            by_class = logits[:, :, : examples.classes].amax(dim=1)
            losses = {
                "map": functional.binary_cross_entropy_with_logits(logits, maps),
                "classes": functional.binary_cross_entropy_with_logits(by_class, present[these]),
                "score": functional.mse_loss(outputs[:, 0], wanted[batch, 0]),
                "teacher": functional.mse_loss(outputs[:, 1], wanted[batch, 1]),
                "facts": functional.mse_loss(outputs[:, 2:], examples.facts[these]),
            }
            optimiser.zero_grad()
            torch.stack([_WEIGHTS[name] * loss for name, loss in losses.items()]).sum().backward()
            optimiser.step()
            schedule.step()
    return network.eval()


def _disturbed(tokens: torch.Tensor, between_photos: torch.Tensor) -> torch.Tensor:
    """All of a photo's patches are changed alike, so that the network cannot know the photo again by them."""
    shape = (len(tokens), 1, tokens.shape[2])
    kept = (torch.rand(shape) > _DROPPED_COMPONENTS) / (1 - _DROPPED_COMPONENTS)
    return tokens * kept + _SHIFT * between_photos * torch.randn(shape)


def _components(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Half-way to whitened, so that neither the strongest directions nor the weakest take over."""
    centre, spread = sample.mean(axis=0), sample.std(axis=0).clip(1e-6)
    scaled = (sample - centre) / spread
    values, vectors = linalg.eigh(scaled.T @ scaled / len(scaled))
    return centre, vectors[:, -_COMPONENTS:] / values[-_COMPONENTS:].clip(1e-3) ** 0.25 / spread[:, None]
