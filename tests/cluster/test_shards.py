import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from analysis.features import sharing
from analysis.features.extraction import study_features
from howhard import storage
from howhard.errors import HowhardError
from howhard.jobs.models import Job
from howhard.jobs.running import JobLost, run_job
from predictor.backbone_spec import EDGE_BACKBONE
from tests.support.studies import make_study


@pytest.fixture
def study(bucket, db, monkeypatch):
    """Five shards, of which three are on offer at a time."""
    monkeypatch.setitem(sharing.SHARD_PHOTOS, "cpu", 4)
    monkeypatch.setattr(sharing, "ON_OFFER", 3)
    return make_study(images=18)


def vectors(study, **options):
    return study_features(study, EDGE_BACKBONE, device="cpu", **options).vectors


def test_another_machine_downloads_the_features_and_mends_a_damaged_pack(study, settings, tmp_path):
    first = vectors(study)
    packs = list(storage.stored_names("features"))
    assert len(packs) == 5 and not Job.objects.exists()

    settings.FEATURE_CACHE_DIR = tmp_path / "second"
    default_storage.save(packs[0], ContentFile(b"damaged"))
    default_storage.save(packs[1], ContentFile((whole := storage.read(packs[1]))[:-50] + bytes(40) + whole[-10:]))
    assert np.array_equal(vectors(study), first)

    settings.FEATURE_CACHE_DIR = tmp_path / "third"
    for name in storage.stored_names("originals"):
        default_storage.delete(name)
    assert np.array_equal(vectors(study), first)


def test_a_helper_of_another_release_declines_and_the_work_is_done_without_it(study, monkeypatch, caplog):
    def helper_comes_by(*_):
        for job in Job.objects.filter(state="queued"):
            run_job(str(job.pk))

    monkeypatch.setattr(sharing, "__version__", "99.0")
    assert len(vectors(study, progress=helper_comes_by)) == 18
    assert "and the features are for 99.0" in caplog.text


def test_a_cancelled_job_takes_its_shards_off_offer(study):
    def cancel(*_):
        assert Job.objects.count() == 2
        raise JobLost

    with pytest.raises(JobLost):
        vectors(study, progress=cancel)
    assert not Job.objects.exists()


def test_a_photo_that_the_bucket_lost_is_named(study):
    lost = study.images.get(name="img005").content_hash
    default_storage.delete(f"originals/{lost[:2]}/{lost}")
    with pytest.raises(HowhardError, match=r"image img005: the file cannot be read \(No such file"):
        vectors(study)
