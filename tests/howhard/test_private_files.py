"""Tokens, ids and photos are for their owner, on disk and on the admin site."""

import os
import re
import subprocess
import sys
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.admin.models import ADDITION, LogEntry
from django.contrib.contenttypes.models import ContentType
from rest_framework.authtoken.models import Token, TokenProxy

from howhard.accounts.models import User
from tests.support.annotators import ApiAnnotator
from tests.support.server import own_environment
from tests.support.studies import command, make_study

USE_AND_LIST = """
import os, pathlib, django
django.setup()
from django.conf import settings
from django.db import connection
from howhard import storage
from howhard.jobs.broker import prepare_embedded_broker
connection.cursor().execute("CREATE TABLE IF NOT EXISTS tokens (token)")
connection.cursor().execute("INSERT INTO tokens VALUES (1)")
prepare_embedded_broker()
storage.store("originals/photo", b"photo")
for path in settings.DATA_DIR.iterdir():
    print(path.name, "open" if path.stat().st_mode & 0o077 else "private", flush=True)
os._exit(0)  # as after a kill, which leaves the -wal and the -shm
"""


@pytest.mark.database_free
@pytest.mark.parametrize("database", ["howhard.sqlite3", "elsewhere.db"])
def test_what_howhard_keeps_is_private_in_a_folder_that_is_not(tmp_path, database):
    tmp_path.chmod(0o755)
    (tmp_path / "notes.txt").touch()
    (tmp_path / "notes.txt").chmod(0o644)
    own = {"DJANGO_SETTINGS_MODULE": "howhard.settings", "DATABASE_URL": f"sqlite:///{database}"}
    kept = {database, f"{database}-wal", f"{database}-shm", "broker.sqlite3", "secret-key", "files", "features"}
    for _ in ("new", "as an earlier release left it"):
        listed = subprocess.check_output(
            [sys.executable, "-c", USE_AND_LIST], env=own_environment(tmp_path) | own, umask=0o022, text=True
        )
        modes = dict(map(str.split, listed.splitlines()))
        assert {name: modes[name] for name in kept} == dict.fromkeys(kept, "private")
        assert modes["notes.txt"] == "open" and tmp_path.stat().st_mode & 0o777 == 0o755
        for name in kept:
            (tmp_path / name).chmod((tmp_path / name).stat().st_mode | 0o044)


@pytest.mark.django_db
def test_an_export_with_ids_is_private_also_over_an_open_file(tmp_path):
    ApiAnnotator(make_study(images=20, recruiting="prolific"), link={"PROLIFIC_PID": "pid77"}).qualify()
    usual = os.umask(0o022)
    try:
        for flags, mode in ((["--identify"], 0o600), ([], 0o644), (["--identify"], 0o600)):
            command("export", "study", "responses", *flags, "--out", out := tmp_path / "out.csv")
            assert (out.stat().st_mode & 0o777, "pid77" in out.read_text()) == (mode, bool(flags))
    finally:
        os.umask(usual)


@pytest.mark.django_db
def test_no_page_of_the_admin_site_shows_a_token(admin_client, admin_user):
    token = Token.objects.create(user=(colleague := User.objects.create_user("colleague")))
    link = {"PROLIFIC_PID": "pid77", "SESSION_ID": "session77"}
    person = ApiAnnotator(make_study(images=16, recruiting="prolific"), link=link)
    hidden = [token.key, person.token, person.key, person.trials[0], "session77"]
    person.answer()
    kind = ContentType.objects.get_for_model(TokenProxy, for_concrete_model=False)
    LogEntry.objects.create(user=admin_user, content_type=kind, object_repr=token.key, action_flag=ADDITION)
    import_module("howhard.accounts.migrations.0003_forget_logged_tokens").forget_logged_tokens(apps, None)

    waiting, pages = {"/admin/"}, {}
    while waiting:
        pages[path] = admin_client.get(path := waiting.pop()).text
        waiting |= set(re.findall(r'href="(/admin/[^"?]+)"', pages[path])) - pages.keys()
    selected = {"_selected_action": colleague.pk}
    pages["many"] = admin_client.post("/admin/accounts/user/", selected | {"action": "delete_selected"}).text
    assert "API token" in pages["many"] and "API token" in pages[f"/admin/accounts/user/{colleague.pk}/delete/"]
    assert f"/admin/annotation/enrolment/{person.enrolment.pk}/change/" in pages
    assert not [(path, text) for path, page in pages.items() for text in hidden if text in page]

    admin_client.post("/admin/accounts/user/", selected | {"action": "revoke_tokens"})
    assert not Token.objects.exists()
