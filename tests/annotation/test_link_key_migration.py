from importlib import import_module
from itertools import product

import pytest
from django.apps import apps

from annotation.models import Annotator, Study

give_keys = import_module("annotation.migrations.0006_study_link_key").give_keys


@pytest.mark.django_db
def test_only_a_link_that_is_in_use_stays_without_a_key():
    cases = list(product(Study.State.values, Study.Recruiting.values, ["", *Annotator.Source.values]))
    for state, recruiting, source in cases:
        slug = f"{state}-{recruiting}-{source}"
        study = Study.objects.create(slug=slug, state=state, recruiting=recruiting, link_key="one-default-for-all")
        for name in ("a", "b") if source else ():
            study.enrolments.create(annotator=Annotator.objects.create(source=source, external_id=slug + name))
    give_keys(apps, None)

    keys = dict(Study.objects.values_list("slug", "link_key"))
    for state, recruiting, source in cases:
        in_use = source in ("link", "prolific", "sona") or (recruiting != "link" and state != "draft")
        assert len(keys[f"{state}-{recruiting}-{source}"]) == (0 if in_use else 24), (state, recruiting, source)
    given = [key for key in keys.values() if key]
    assert len(set(given)) == len(given)
