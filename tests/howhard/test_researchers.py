"""Invitations, resets and changes of a password."""

from datetime import datetime, timedelta

import pytest
from django.contrib.auth.tokens import default_token_generator
from django.test import Client
from rest_framework.authtoken.models import Token

from howhard.accounts import researchers
from howhard.accounts.models import User
from howhard.errors import HowhardError
from tests.support.studies import command

pytestmark = pytest.mark.django_db
PASSWORD = "a long pass phrase"
NEW = {"new_password1": PASSWORD, "new_password2": PASSWORD}


def works(link):
    return "no longer works" not in Client().get(link, follow=True).text


def use(link, **more):
    client = Client()
    return client.post(client.get(link)["Location"], NEW | more, follow=True)


def act(client, username, what):
    return client.post("/researchers/", {"user": username, "do": what}, follow=True)


def test_an_invitation_works_once_until_it_expires_or_is_replaced(admin_client, monkeypatch):
    first = admin_client.post("/researchers/", {"username": "bob"}).context["link"]
    assert works(first) and first not in admin_client.get("/researchers/").text
    assert "bob has an account already" in admin_client.post("/researchers/", {"username": "Bob"}).text
    link = act(admin_client, "bob", "reset").context["link"]
    assert not works(first) and not works(link[:-3] + "xyz/")
    for hours, expected in ((71, True), (73, False)):
        with monkeypatch.context() as patch:
            patch.setattr(default_token_generator, "_now", lambda hours=hours: datetime.now() + timedelta(hours=hours))
            assert works(link) == expected
    act(admin_client, "bob", "deactivate")
    assert not works(link) and "activate the account first" in act(admin_client, "bob", "reset").text
    act(admin_client, "bob", "activate")

    assert "too short" in use(link, new_password1="weak", new_password2="weak").text
    home = use(link)
    assert "signed in as bob" in home.text and not home.context["user"].is_superuser
    assert not works(link) and Client().login(username="bob", password=PASSWORD)


def test_a_reset_by_command_ends_the_password_and_its_sessions(client):
    use(command("invite", "ada", "--admin")[0].strip())
    assert client.login(username="ada", password=PASSWORD) and client.get("/admin/").status_code == 200
    Token.objects.create(user=User.objects.get())
    link = command("reset_password", "ada")[0].strip()
    assert client.get("/").status_code == 302 and not client.login(username="ada", password=PASSWORD)
    assert "token is revoked" in use(link, revoke_token="on").text and not Token.objects.exists()
    for arguments, cause in ((("invite", "a b"), "valid username"), (("reset_password", "eve"), "no researcher")):
        with pytest.raises(HowhardError, match=cause):
            command(*arguments)


def test_changing_a_password_says_so_and_offers_to_revoke_the_token(client):
    client.force_login(ada := User.objects.create_user("ada", password=PASSWORD))
    assert "revoke" not in client.get("/account/password/").text
    Token.objects.create(user=ada)

    def change(**more):
        return client.post("/account/password/", NEW | {"old_password": PASSWORD} | more, follow=True).text

    assert "entered incorrectly" in change(old_password="wrong", revoke_token="on")
    assert "password is changed, and other browsers are signed out. Your API token still works" in change()
    assert "token is revoked" in change(revoke_token="on") and not Token.objects.exists()
    Token.objects.create(user=ada)
    assert "token is revoked" in client.post("/account/", {"revoke": ""}, follow=True).text
    assert not Token.objects.exists()


def test_an_admin_cannot_lock_themselves_out(admin_client, admin_user):
    for what in ("reset", "unmake-admin", "deactivate"):
        assert "Only another admin can change your" in act(admin_client, "admin", what).text
    row = f"/admin/accounts/user/{admin_user.pk}"
    assert admin_client.post(f"{row}/change/", {"username": "admin"}).status_code == 302  # with no box ticked
    assert admin_client.post(f"{row}/delete/", {"post": "yes"}).status_code == 403
    selected = {"_selected_action": admin_user.pk, "action": "delete_selected", "post": "yes"}
    assert admin_client.post("/admin/accounts/user/", selected).status_code == 403
    assert admin_client.get("/researchers/").status_code == admin_client.get("/admin/").status_code == 200

    bob = User.objects.create_user("bob")
    act(admin_client, "bob", "make-admin")
    researchers.change(bob, admin_user, "unmake-admin", "")
    with pytest.raises(HowhardError, match="no longer an admin"):  # as if both had pressed at once
        researchers.change(admin_user, bob, "unmake-admin", "")
    assert list(User.objects.filter(is_superuser=True, is_staff=True)) == [bob]
