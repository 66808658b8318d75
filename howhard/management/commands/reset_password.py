from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from howhard.accounts.models import User
from howhard.accounts.researchers import LINK_DAYS, new_link
from howhard.command import DatabaseCommand
from howhard.errors import HowhardError
from howhard.locations import LOCAL_ADDRESS


class Command(DatabaseCommand):
    help = (
        f"End a researcher's password, and print the link where they choose one. It works once, for {LINK_DAYS} days."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", metavar="NAME", help="the name that they sign in with")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        if not (user := User.objects.filter(username=username).first()):
            raise HowhardError(f"there is no researcher named {username!r}; `howhard invite NAME` adds one")
        self.stdout.write(new_link(user, settings.PUBLIC_URL or LOCAL_ADDRESS))
