from typing import Any

from django.db import migrations
from django.db.models import Count, F, Q


def fill_questions(apps: Any, schema_editor: Any) -> None:
    questions, images = (apps.get_model("annotation", name).objects for name in ("Question", "Image"))
    questions.update(true_answer=F("expected_answer"))
    questions.filter(image__in=images.filter(gold=True)).update(gold=True)
    # Where people have been judged, the grading that they met stays.
    for study in apps.get_model("annotation", "Study").objects.exclude(enrolments__trials__isnull=False):
        objects = apps.get_model("annotation", "LabelledObject").objects.filter(image__study=study)
        several = objects.values("image").annotate(classes=Count("category", distinct=True)).filter(classes__gt=1)
        # As class folders are stored, where a few photos may be in two folders.
        if not objects.filter(xmin__isnull=False).exists() and several.count() <= study.images.count() // 10:
            questions.filter(study=study, expected_answer=False).update(source="assumed")


def fill_responses(apps: Any, schema_editor: Any) -> None:
    """The answer follows from the true one and from right or wrong."""
    responses = apps.get_model("annotation", "Response").objects
    known = responses.filter(stated_true_answer__isnull=False, rt_ms__isnull=False)
    known.filter(stated_true_answer=F("stated_correct")).update(answer="yes", stated_correct=None)
    known.filter(answer="").update(answer="no", stated_correct=None)
    for category in apps.get_model("annotation", "Category").objects.all():
        responses.filter(question__in=category.questions.all()).update(
            asked_about=category.name, stated_true_answer=None
        )


def fill_enrolments(apps: Any, schema_editor: Any) -> None:
    enrolments = apps.get_model("annotation", "Enrolment").objects
    enrolments.update(graded_answers=F("answers"))
    enrolments.filter(Q(standing="excluded") | Q(standing="provisional", present_until=None)).update(holds_places=False)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0011_answers_and_sources")]

    operations = [migrations.RunPython(fill) for fill in (fill_questions, fill_responses, fill_enrolments)]
