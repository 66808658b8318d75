"""Who can open what. A new route fails here until it is known to be public or to need a login."""

import re
import uuid

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import SchemaGenerator

from howhard.accounts.first_admin import setup_path
from howhard.accounts.models import User
from howhard.jobs.models import Job
from tests.support.annotators import ApiAnnotator

pytestmark = pytest.mark.django_db
PUBLIC = {"participate", "trial-image", "api-enrol", "setup", "login", "logout", "healthz", "api", "api-schema"}


def routes(patterns=None, prefix="/"):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if not isinstance(entry, URLResolver):
            yield entry.name, prefix + str(entry.pattern)
        elif entry.app_name != "admin":
            yield from routes(entry.url_patterns, prefix + str(entry.pattern))


def address(name, route, study):
    person = ApiAnnotator(study, key="0" * 32).enrolment
    rows = {"photo": study.images, "thumbnail": study.images, "image": study.images, "retire-question": study.questions}
    rows["baselines"] = study.images
    values = {"slug": study.slug, "pk": rows[name].first().pk if name in rows else person.pk}
    values["kind"] = "everyone" if name == "payments" else "responses"
    return re.sub(r"<(\w+):(\w+)>", lambda m: str(uuid.uuid4() if m[1] == "uuid" else values[m[2]]), route)


def test_a_stranger_gets_only_the_public_routes(study, client):
    for name, route in routes():
        if name not in PUBLIC:
            for response in (client.get(address(name, route, study)), client.post(address(name, route, study))):
                assert response.status_code == 401 or response["Location"].startswith("/login/"), route


def test_another_researcher_finds_nothing_until_the_study_is_shared(study, researcher):
    other, client = User.objects.create_user("other"), Client()
    client.force_login(other)
    own = [address(name, route, study) for name, route in routes() if ":slug>" in route and name not in PUBLIC]
    assert len(own) > 20
    for path in own:
        assert {client.get(path).status_code, client.post(path).status_code} - {405} == {404}, path
    assert study.get_absolute_url() not in client.get("/").text
    job = Job.objects.create(subject=study.job_subject)
    assert client.get(f"/api/v1/jobs/{job.pk}").status_code == 404

    study.members.add(other)
    assert client.get(f"/api/v1/jobs/{job.pk}").status_code == 200
    assert [client.get(path).status_code for path in own] == [researcher.get(path).status_code for path in own]
    assert client.get(f"/studies/study/photos/{study.images.first().pk}.jpg").status_code == 200


def test_the_setup_link_makes_one_admin_once(client):
    link = setup_path()
    assert setup_path() == link
    assert client.get("/setup/a-guess/").status_code == 404
    assert client.get(link).status_code == 200
    form = {"username": "ada", "password1": "weak", "password2": "weak"}
    assert "too short" in client.post(link, form).text
    form |= {"password1": "a long pass phrase", "password2": "a long pass phrase"}
    assert client.post(link, form, follow=True).context["user"].is_superuser
    assert Client().post(link, form | {"username": "eve"}).status_code == 404
    assert (setup_path(), User.objects.count()) == (None, 1)


def test_every_admin_page_opens(study, admin_client):
    ApiAnnotator(study).answer()
    lists = set(re.findall(r'href="(/admin/\w+/\w+/)"', admin_client.get("/admin/").text))
    assert len(lists) >= 8
    for path in lists:
        page = admin_client.get(path)
        assert page.status_code == 200
        for row in re.findall(r'href="(/admin/[^"]+/change/)"', page.text)[:1]:
            assert admin_client.get(row).status_code == 200


def test_the_api_describes_itself_and_migrations_are_current():
    assert {"/api/v1/predict", "/api/v1/trials"} <= SchemaGenerator().get_schema(public=True)["paths"].keys()
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", "/dev/null")
    call_command("makemigrations", "--check", "--dry-run")
