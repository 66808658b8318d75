"""What 8-bit arithmetic costs in tau: `python -m benchmarks.predictor.rounding [--photos N]`.

The default ridge is fitted to the 8-bit features and to those of transformers in 32 bits, and both are scored by
leave-one-out. The bundled model, which learned from 8-bit features, is also run on both, as it is on a CPU and a GPU.
"""

import argparse

import numpy as np

from benchmarks.predictor.voc import scored_photos
from howhard.locations import data_dir
from howhard.progress import terminal_progress
from predictor.feature_cache import cached_rows
from predictor.features import prepared
from predictor.metrics import kendall_tau, percentile_interval
from predictor.model import Model
from predictor.networks import TorchDinov2
from predictor.one_pass.learner import fit_afresh, rank_targets
from predictor.weights import read_config, weights_folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, help="default: all")
    photos = sorted(scored_photos(), key=lambda photo: photo.content_hash)[: parser.parse_args().photos]
    scores, scorer = np.array([photo.score for photo in photos]), Model.load().scorer
    extractor, cache = scorer.extractor, data_dir() / "features"
    folder = weights_folder(extractor.spec)
    peer = TorchDinov2(folder, read_config(folder), extractor.spec.size, "cpu")

    def in_32_bits(sources):
        decoded = prepared(sources, peer.pixels, extractor.spec.decode_at)
        return (extractor(peer.layers(pixels[None]))[0].numpy() for pixels in decoded)

    with terminal_progress() as progress:
        rounded = extractor.matrix(photos, cache, "cpu", progress)
        exact = cached_rows(f"exact-{extractor.cache_name}", photos, in_32_bits, cache, "32 bits", progress)
    ours, theirs = (fit_afresh(extractor, each, rank_targets(scores))[1].left_out for each in (rounded, exact))
    draws = [np.arange(len(scores)), *np.random.default_rng(0).integers(len(scores), size=(300, len(scores)))]
    lost = [kendall_tau(theirs[draw], scores[draw]) - kendall_tau(ours[draw], scores[draw]) for draw in draws]
    print(
        f"{len(photos)} photos: tau {kendall_tau(ours, scores):.4f} in 8 bits, {kendall_tau(theirs, scores):.4f} in 32"
    )
    print("lost: {:.4f} (95% interval {:.4f} to {:.4f})".format(lost[0], *percentile_interval(lost[1:])))
    print(f"the bundled model's two orders agree at tau {kendall_tau(scorer(rounded), scorer(exact)):.3f}")


if __name__ == "__main__":
    main()
