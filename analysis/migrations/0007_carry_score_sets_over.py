"""The active set stays active, and a current one stays current and learns which answers it dropped."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from statistics import fmean
from typing import Any

from django.db import migrations
from django.db.models import Count, Max, Sum


def carry_over(apps: Any, schema_editor: Any) -> None:
    dropped_answer = apps.get_model("analysis", "DroppedAnswer")
    for study in apps.get_model("annotation", "Study").objects.filter(score_sets__isnull=False).distinct():
        study.score_sets.filter(pk=study.score_sets.order_by("-chosen", "-pk")[0].pk).update(is_active=True)
        study.revision = 1  # the sets that are out of date stay at 0
        study.save(update_fields=["revision"])
        current = study.score_sets.filter(answers_version__in=["", *_versions(study)])
        current.update(revision=1)
        responses = apps.get_model("annotation", "Response").objects.filter(enrolment__study=study)
        for score_set in current.exclude(method="imported"):
            dropped_answer.objects.bulk_create(
                (
                    dropped_answer(score_set=score_set, response_id=pk, rule=rule)
                    for pk, rule in _dropped(responses.exclude(kind="practice"), score_set.settings)
                ),
                batch_size=2000,
            )
            score_set.last_response = responses.aggregate(last=Max("pk"))["last"]
            score_set.save(update_fields=["last_response"])


def _versions(study: Any) -> list[str]:
    """As 0.1.0 hashed the answers on SQLite, and on PostgreSQL, whose sum of ids is a Decimal."""
    people = study.enrolments.filter(standing="trusted").aggregate(Count("pk"), Sum("pk"), Sum("answers"))
    retired = sorted(study.questions.filter(retired=True).values_list("pk", flat=True))
    sums: list[Any] = [None] if people["pk__sum"] is None else [int(people["pk__sum"]), Decimal(people["pk__sum"])]
    return [hashlib.sha256(repr((people | {"pk__sum": each}, retired)).encode()).hexdigest() for each in sums]


def _dropped(responses: Any, settings: dict[str, float]) -> Iterator[tuple[int, str]]:
    """By the cleaning rules of 0.1.0."""
    timed = defaultdict(list)
    columns = ("pk", "enrolment", "enrolment__standing", "question__retired", "rt_ms", "correct")
    for pk, person, standing, retired, rt_ms, correct in responses.values_list(*columns):
        if retired or standing != "trusted" or rt_ms is None:
            yield pk, "retired" if retired else "untrusted" if standing != "trusted" else "no_time"
        else:
            timed[person].append((pk, rt_ms, correct))
    limit = settings["max_seconds"] * 1000
    for answers in timed.values():
        if settings["min_accuracy"] and fmean(correct for *_, correct in answers) <= settings["min_accuracy"]:
            yield from ((pk, "low_accuracy") for pk, *_ in answers)
            continue
        yield from ((pk, "too_slow") for pk, rt_ms, _ in answers if rt_ms > limit)
        times = {pk: rt_ms for pk, rt_ms, _ in answers if rt_ms <= limit}
        if not times or len(times) < settings["min_answers"]:
            yield from ((pk, "too_few_answers") for pk in times)
        elif len(times) < settings["few_answers"] and fmean(times.values()) > settings["slow_mean_seconds"] * 1000:
            yield from ((pk, "few_and_slow") for pk in times)
        elif len(set(times.values())) == 1:
            yield from ((pk, "no_spread") for pk in times)


class Migration(migrations.Migration):
    dependencies = [("analysis", "0006_score_set_revisions")]

    operations = [migrations.RunPython(carry_over, migrations.RunPython.noop)]
