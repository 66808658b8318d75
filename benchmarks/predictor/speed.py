"""From JPEG files to scores, beside the paper's recipe and plain PyTorch: `python -m benchmarks.predictor.speed`.

The contenders take turns, round after round, so that a change in the machine's speed meets them all. Each is warm.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision import models, transforms
from transformers import AutoModel

import howhard
from benchmarks.predictor.voc import photo_files
from predictor.backbone_spec import DEFAULT_BACKBONE
from predictor.backbones import IMAGENET_MEAN, IMAGENET_SD

Contender = Callable[[list[Path]], object]
AS_TENSOR = transforms.Compose(
    [transforms.Resize((224, 224)), transforms.ToTensor(), transforms.Normalize(IMAGENET_MEAN, IMAGENET_SD)]
)


def papers_recipe(device: str) -> Contender:
    """28 crops through VGG-16 to its second dense layer. Random weights cost the same. The paper adds VGG-f."""
    network = models.vgg16().eval().to(device)
    network.classifier = network.classifier[:5]
    weights = torch.randn(28 * 4096, device=device)

    def crops(photo: Image.Image) -> list[torch.Tensor]:
        width, height = photo.size
        boxes = [
            (x * width // n, y * height // n, (x + 1) * width // n, (y + 1) * height // n)
            for n in (1, 2, 3)
            for y in range(n)
            for x in range(n)
        ]
        plain = [AS_TENSOR(photo.crop(box)) for box in boxes]
        return plain + [crop.flip(2) for crop in plain]

    def score(file: Path) -> float:
        features = network(torch.stack(crops(Image.open(file).convert("RGB"))).to(device)).flatten()
        return float(features / features.norm() @ weights)

    return lambda files: [score(file) for file in files]


def eager_loop(device: str, batch: int) -> Contender:
    """The same backbone on as many patches, with only a line on its class token."""
    network = AutoModel.from_pretrained(DEFAULT_BACKBONE).eval().to(device)
    weights = torch.randn(network.config.hidden_size, device=device)

    def score(files: list[Path]) -> list[float]:
        pixels = torch.stack([AS_TENSOR(Image.open(file).convert("RGB")) for file in files]).to(device)
        return (network(pixel_values=pixels).pooler_output @ weights).tolist()

    return lambda files: [score(files[at : at + batch]) for at in range(0, len(files), batch)]


def rate(contender: Contender, files: list[Path]) -> float:
    start = time.perf_counter()
    contender(files)
    return len(files) / (time.perf_counter() - start)


def gpu_busy(work: Callable[[], object]) -> float:
    """The mean of nvidia-smi's readings, in percent."""
    query = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--id=0", "-lms", "100"]
    with subprocess.Popen(query, stdout=subprocess.PIPE, text=True) as watcher:
        work()
        watcher.terminate()
        return float(np.mean([int(line) for line in watcher.communicate()[0].split()]))


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="of JPEG files (default: the VOC 2012 photos)")
    parser.add_argument("--photos", type=int, default=160, help="a round, for howhard; slower ones get fewer")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    given = parser.parse_args()
    files, device = (
        (sorted(given.folder.glob("*.jpg")) if given.folder else photo_files())[: given.photos],
        given.device,
    )
    contenders = {
        "howhard": (lambda files: howhard.predict(files, device=device), 1),
        "eager loop, a photo at a time": (eager_loop(device, 1), 5),
        "eager loop, batches of 16": (eager_loop(device, 16), 5),
        "the paper's recipe, VGG-16 alone": (papers_recipe(device), 160),
    }
    for contender, _ in contenders.values():
        contender(files[:1])
    rates = {name: [] for name in contenders}
    for _ in range(given.rounds):
        for name, (contender, step) in contenders.items():
            rates[name].append(rate(contender, files[::step]))
    print("| | photos a second | howhard is this many times as fast (range over rounds) |\n|---|---|---|")
    for name, found in rates.items():
        ratios = np.divide(rates["howhard"], found)
        spread = f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
        print(f"| {name} | {statistics.median(found):.3g} | {spread} |")
    if device == "cuda":
        print(f"\nThe GPU was {gpu_busy(lambda: howhard.predict(files, device=device)):.0f}% busy.")
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "howhard", "predict", files[0]], check=True, capture_output=True)
    print(f"\n`howhard predict` on one photo, from a cold start: {time.perf_counter() - start:.1f} s.")


if __name__ == "__main__":
    main()
