"""Which model scores a researcher's photos when they name none.

Each researcher has an active model of their own, from among the studies that they can see. A choice for the whole
server would let everybody use one study's private model, and let one person change everybody's results.
"""

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet

from analysis.predictors.models import ActiveModel, StoredModel
from annotation.models import Study

Researcher = AbstractBaseUser | AnonymousUser
BUNDLED = "bundled"


def usable_models(user: Researcher) -> QuerySet[StoredModel]:
    found = StoredModel.objects.filter(study__in=Study.objects.visible_to(user))
    return found.select_related("study").defer("predictions")


def active_model(user: Researcher) -> StoredModel | None:
    """The user's active model. None is the bundled one, which takes over if the model's study is no longer shared."""
    return usable_models(user).filter(activations__user=user.pk).first()


def activate(user: Researcher, stored: StoredModel | None) -> None:
    if stored:
        ActiveModel.objects.update_or_create(user_id=user.pk, defaults={"model": stored})
    else:
        ActiveModel.objects.filter(user=user.pk).delete()
