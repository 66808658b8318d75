import os
import random

import pytest
from hypothesis import settings as hypothesis_settings

from annotation.collecting import exchange
from tests.support.studies import make_study

hypothesis_settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _seeded(request, monkeypatch):
    """A test draws the same leases and times in every run, whichever tests ran before it."""
    random.seed(f"{os.environ.get('HOWHARD_TESTS_SEED', '')}:{request.node.nodeid}")
    monkeypatch.setattr(exchange, "UNGUESSABLE", random.Random(random.random()))


@pytest.fixture
def study(db):
    """Open, with 60 photos: 14 of them gold, 2 practice questions and 10 qualifying ones."""
    return make_study()


@pytest.fixture
def researcher(study, client, django_user_model):
    """A client signed in as the study's owner, who is no admin."""
    study.owner = django_user_model.objects.create_user("owner")
    study.save(update_fields=["owner"])
    client.force_login(study.owner)
    return client
