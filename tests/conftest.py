import pytest
from hypothesis import settings as hypothesis_settings

from tests.support.studies import make_study

hypothesis_settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("quick")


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
