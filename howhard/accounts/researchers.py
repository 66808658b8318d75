"""Inviting researchers, resetting passwords and making admins. No mail is sent: an admin passes a link on."""

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from howhard.accounts.models import User
from howhard.errors import HowhardError

LINK_DAYS = settings.PASSWORD_RESET_TIMEOUT // 86_400
CHANGES = {
    "make-admin": {"is_superuser": True, "is_staff": True},
    "unmake-admin": {"is_superuser": False, "is_staff": False},
    "deactivate": {"is_active": False},
    "activate": {"is_active": True},
}


def new_link(user: User, address: str) -> str:
    """Where they choose a password. The token covers the stored hash, so a new hash ends all earlier links."""
    if not user.is_active:
        raise HowhardError(f"{user} is deactivated; activate the account first, on the Researchers page")
    user.set_unusable_password()
    user.save(update_fields=["password"])
    parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return address + reverse("choose-password", args=parts)


@transaction.atomic
def change(admin: User, user: User, what: str, address: str) -> str | None:
    """Gives the link, after a reset. An admin acts only on others, so one who can sign in always remains."""
    if user == admin:
        raise HowhardError("only another admin can change your account, so that you cannot lock yourself out")
    # Locked, for two admins who remove each other at once.
    if admin not in User.objects.select_for_update(no_key=True).filter(is_superuser=True, is_active=True).order_by(
        "pk"
    ):
        raise HowhardError("nothing was changed: you are no longer an admin")
    if what == "reset":
        return new_link(user, address)
    if what not in CHANGES:
        raise HowhardError("nothing was changed")
    User.objects.filter(pk=user.pk).update(**CHANGES[what])
    return None
