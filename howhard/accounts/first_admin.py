from django.db import transaction
from django.urls import reverse

from howhard.accounts.models import SetupLink, User


def needs_first_admin() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def setup_path() -> str | None:
    """The one-time link's path while there is no admin. It stays the same from one start to the next."""
    if not needs_first_admin():
        return None
    link = SetupLink.objects.first() or SetupLink.objects.create()
    return reverse("setup", args=[link.token])


def is_usable(token: str) -> bool:
    return needs_first_admin() and SetupLink.objects.filter(token=token).exists()


@transaction.atomic
def make_first_admin(token: str, user: User) -> bool:
    """Saves the user as an admin. Of two requests with one link, only the one that deletes it gets the account."""
    deleted, _ = SetupLink.objects.filter(token=token).delete()
    if deleted:
        user.is_staff = user.is_superuser = True
        user.save()
    return bool(deleted)
