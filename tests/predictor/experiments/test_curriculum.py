from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import howhard
from predictor.experiments.material import LabelledPhotos, RunContext
from predictor.experiments.settings import PACINGS, Curriculum
from predictor.learning import Photo

pytestmark = pytest.mark.database_free
DIFFICULTY = np.arange(100.0)
LABELS = ["common"] * 80 + ["rare and hard"] * 20


def epoch_of(sampler, epoch):
    sampler.set_epoch(epoch)
    return list(sampler)


@pytest.mark.parametrize("pacing", PACINGS)
def test_it_grows_from_the_easiest_of_each_class_to_everything(pacing):
    sampler = howhard.CurriculumSampler(DIFFICULTY, LABELS, ramp_epochs=6, pacing=pacing)
    epochs = [epoch_of(sampler, epoch) for epoch in range(8)]
    assert set(epochs[0]) == {*range(20), *range(80, 85)}
    assert all(set(earlier) <= set(later) for earlier, later in pairwise(epochs))
    assert 25 < len(set(epochs[3])) < 100
    assert sorted(epochs[6]) == sorted(epochs[7]) == list(range(100))
    assert epochs[6] != epochs[7]
    assert all(Counter(LABELS[at] for at in epoch) == Counter(LABELS) for epoch in epochs)


def test_worked_shares_and_equal_classes():
    shares = [howhard.CurriculumSampler([1], ramp_epochs=4, pacing=pacing).share(2) for pacing in PACINGS]
    assert shares == pytest.approx([0.625, (17 / 32) ** 0.5, 0.5, 0.5])
    drawn = howhard.CurriculumSampler(DIFFICULTY, LABELS, ramp_epochs=2, equal_classes=True)
    assert set(Counter(LABELS[at] for at in drawn).values()) == {50}


@given(st.integers(1, 30), st.integers(1, 5), st.booleans())
def test_replicas_share_an_epoch_as_with_distributed_sampler(count, replicas, drop_last):
    from torch.utils.data import DistributedSampler

    ours, theirs = [], []
    for rank in range(replicas):
        shared = {"num_replicas": replicas, "rank": rank, "drop_last": drop_last}
        sampler, peer = (
            howhard.CurriculumSampler(range(count), ramp_epochs=0, **shared),
            DistributedSampler(range(count), **shared),
        )
        assert len(list(sampler)) == len(sampler) == len(peer)
        ours += sampler
        theirs += peer
    assert sorted(Counter(ours).values()) == sorted(Counter(theirs).values())


def test_it_resumes_within_an_epoch_through_a_data_loader():
    from torch.utils.data import DataLoader

    first, resumed = (howhard.CurriculumSampler(DIFFICULTY, LABELS, ramp_epochs=5) for _ in range(2))
    whole = epoch_of(first, 2)
    before = [int(at) for batch in islice(DataLoader(range(100), 10, sampler=first), 3) for at in batch]
    resumed.load_state_dict(first.state_dict())
    assert before + epoch_of(resumed, 2) == whole
    assert epoch_of(resumed, 3) == epoch_of(first, 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"difficulty": [1, np.nan]}, "item 1 has no difficulty"),
        ({"labels": [0]}, "one value an item"),
        ({"start": 0}, "start must be"),
        ({"pacing": "fast"}, "pacing must be"),
        ({"rank": 2, "num_replicas": 2}, "rank must be from 0 to 1"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        howhard.CurriculumSampler(**{"difficulty": [1, 2], "ramp_epochs": 1} | arguments)


def test_noise_moves_labels_among_that_share_of_photos():
    from predictor.experiments.curriculum.run import rarest_class, with_noise

    noisy = with_noise(np.eye(50), 0.4, np.random.default_rng(0))
    assert (noisy.trace(), set(noisy.sum(axis=0))) == (30, {1})
    assert rarest_class(np.array([[1, 1], [1, 0], [0, np.nan]])).tolist() == [1, 0, -1]


def test_where_hard_photos_show_nothing_easy_first_starts_ahead_and_noise_costs(monkeypatch, tmp_path):
    from predictor.experiments.curriculum import networks

    rng = np.random.default_rng(0)
    labels, hardness = np.eye(3)[np.arange(1280) % 3], rng.random(1280)
    features = np.column_stack([labels * 6 * (hardness[:, None] < 0.6), rng.normal(size=(1280, 61))]) / 8
    monkeypatch.setattr(networks, "unit_features", lambda *_: features.astype("f"))
    photos = [Photo(str(at), str(at), bytes) for at in range(1280)]
    data = LabelledPhotos(photos, hardness, "abc", labels, [[]] * 1280, [""] * 1280)
    clean, noisy = Curriculum(repeats=2, epochs=4, noise=0.8).run(data, RunContext(tmp_path))["curves"].values()
    assert clean["Easy first"]["mean"][0] > clean["Random order"]["mean"][0] > clean["Hard first"]["mean"][0]
    assert clean["Easy first"]["mean"][-1] > max(0.7, noisy["Easy first"]["mean"][-1] + 0.1)
