import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from analysis.concepts.index import build_index, index_of, load_index
from analysis.concepts.models import ClickStream
from analysis.findings.cache import cached
from annotation.photos import sized_copy
from howhard import storage
from predictor.backbone_spec import EDGE_BACKBONE
from tests.support.studies import make_study


@pytest.fixture
def study(db):
    return make_study(images=4, salt="damaged")


def damage(name):
    whole = storage.read(name)
    default_storage.save(name, ContentFile(whole[:-30] + b"\x11" * 20 + whole[-10:]))


@pytest.mark.parametrize("text", ['{"tau": 0.9}', '{"ta'])
def test_a_damaged_finding_is_computed_again(study, text):
    cached(study, "a", 1, lambda: {"tau": 0.5})
    study.findings.update(value=text)
    assert cached(study, "a", 1, lambda: {"tau": 0.5}) == cached(study, "a", 1, pytest.fail) == {"tau": 0.5}


def test_nobody_is_shown_a_damaged_copy(study):
    key = study.images.first().content_hash
    copy, stored = sized_copy(key, 50), storage.read(name := f"copies-50/{key[:2]}/{key}")
    damage(name)
    assert (sized_copy(key, 50), storage.read(name), sized_copy(key, 50)) == (copy, stored, copy)


def test_a_damaged_search_index_is_made_again(study):
    def built():
        build_index(stream)
        stream.refresh_from_db()
        return index_of(stream).vectors

    stream = ClickStream.objects.create(study=study, backbone=EDGE_BACKBONE)
    vectors = built()
    damage(stream.index_file_name)
    load_index.cache_clear()
    assert index_of(stream) is None and not stream.index_version
    assert np.array_equal(built(), vectors)
