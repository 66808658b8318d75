from django.contrib.auth.models import AbstractUser
from django.db import models

from howhard.accounts.tokens import new_token


class User(AbstractUser):
    """A researcher. Superusers are the admins, and see every study. Annotators have no account."""


class SetupLink(models.Model):
    """Makes the first admin, and is deleted when it has."""

    token = models.CharField(max_length=64, unique=True, default=new_token)

    def __str__(self) -> str:
        return "First admin's link"
