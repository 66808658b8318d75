"""Finding and making studies."""

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from annotation.models import Study
from howhard.errors import HowhardError


def find_study(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True)[:20])
    hint = f"the studies are {known}" if known else "`howhard import_images` makes one"
    raise HowhardError(f"there is no study named {slug!r}; {hint}")


def check_slug(slug: str) -> None:
    try:
        Study._meta.get_field("slug").clean(slug, None)
    except ValidationError as error:
        raise HowhardError(f"{slug!r} cannot name a study: use up to 50 letters, digits, - and _") from error


def find_or_create_study(slug: str) -> Study:
    check_slug(slug)
    return Study.objects.get_or_create(slug=slug, defaults={"name": slug})[0]


def study_or_404(request: HttpRequest, slug: str) -> Study:
    """Another researcher's study looks as if it did not exist."""
    return get_object_or_404(Study.objects.visible_to(request.user), slug=slug)


def lock_study(study: Study) -> Study:
    """The current row, held until the transaction ends. Trials never take this lock."""
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)
