import pytest
from django.utils import timezone

from tests.support.pay import Clock, Worker
from tests.support.studies import make_study


@pytest.fixture
def clock(monkeypatch):
    moved = Clock()
    monkeypatch.setattr(timezone, "now", lambda: moved.now)
    return moved


@pytest.fixture
def study(db):
    """A cent a second, so that 5 s earn 0.05. A whole sitting of 12 earns 0.60, and the reward is 0.50."""
    short = {"practice_questions": 0, "qualifying_questions": 4, "questions_per_person": 12}
    return make_study(images=40, recruiting="prolific", hourly_rate=36, reward="0.50", currency="GBP", **short)


@pytest.fixture
def arrive(study, clock):
    return lambda name, **more: Worker(study, name, clock, **more)
