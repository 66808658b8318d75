from django.contrib.auth.models import AbstractUser
from django.db import models

from howhard.accounts.tokens import new_token


class User(AbstractUser):
    """A researcher. Superusers are the admins, and see every study. Annotators have no account."""


class SetupLink(models.Model):
    """The one-time link that makes the first admin. It is deleted when it has."""

    token = models.CharField(max_length=64, unique=True, default=new_token)

    def __str__(self) -> str:
        return "First admin's link"


class TokenBucket(models.Model):
    """How much of one rate limit one client has used. No row means none."""

    key = models.CharField(max_length=64, primary_key=True, help_text="A keyed hash, so that no address is stored.")
    full_at = models.BigIntegerField(help_text="When it will have filled up again, in microseconds since 1970.")

    def __str__(self) -> str:
        return self.key
