"""Nothing recorded what was paid, so everyone who worked gets an entry that says so."""

from decimal import ROUND_UP, Decimal
from typing import Any

from django.db import migrations
from django.db.models import Count, F, Q
from django.utils import timezone

from annotation.models.study import new_return_codes

OPTIONS = (
    *("name", "answers_per_question", "questions_per_person", "practice_questions", "block_size", "lease_minutes"),
    *("adaptive", "target_reliability", "answer_budget", "qualifying_questions", "accuracy_threshold", "gate_rule"),
    *("instructions", "recruiting", "completion_code", "screened_out_code"),
)
PAID = ("link", "prolific", "sona")


def fill(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("annotation", "Study").objects.all():
        people = study.enrolments.exclude(annotator__source="imported")
        is_on_prolific = study.recruiting == "prolific" or people.filter(annotator__source="prolific").exists()
        study.return_codes = {} if is_on_prolific and study.state != "draft" else new_return_codes()
        study.save(update_fields=["return_codes"])
        study.enrolments.update(round_began_at=F("consented_at"))
        if study.state != "draft" or people.filter(annotator__source__in=PAID).exists():
            terms = {"hourly_rate": study.hourly_rate, "consent_text": study.consent_text, "at_upgrade": True}
            protocol = study.protocol_versions.create(**terms, options={name: getattr(study, name) for name in OPTIONS})
            people.filter(annotator__source__in=PAID).update(protocol=protocol)
        counts = {"given": Count("responses", filter=~Q(responses__kind="practice")), "any": Count("responses")}
        for person in list(people.select_related("annotator").annotate(**counts).order_by("pk")):
            _carry_over(study, person)


def _carry_over(study: Any, person: Any) -> None:
    person.active_seconds = max(person.active_seconds, 0) if person.any else 0
    if not person.any:
        person.last_answer_at = person.round_began_at
    if person.outcome:
        code, is_on_prolific = person.code, person.annotator.source == "prolific"
        if is_on_prolific:
            code = study.completion_code if person.outcome == "finished" else study.screened_out_code
        rewarded = person.outcome in ("finished", "screened_out") and person.given > 0
        person.ending = person.endings.create(
            round=1,
            how=person.outcome,
            at=min(person.last_answer_at, timezone.now()),
            code=code,
            answers=person.given,
            rewarded=rewarded,
            approves=rewarded and is_on_prolific,
            protocol_id=person.protocol_id,
            platform_ids=person.platform_ids,
        )
    person.needs_judging = person.protocol_id is not None  # 0.1.0 could stop half way through judging
    person.save(update_fields=["active_seconds", "last_answer_at", "ending", "needs_judging"])
    if person.protocol_id and person.any:
        # To the second, as the lists of 0.1.0 had it.
        earned = (round(person.active_seconds) * study.hourly_rate / 3600).quantize(Decimal("0.01"), ROUND_UP)
        entry = {"study": study, "round": 1}
        person.ledger.create(**entry, kind="earned", amount=earned, seconds=person.active_seconds, answers=person.given)
        person.ledger.create(**entry, kind="unknown", amount=0 if person.present_until else earned)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0014_ledger")]

    operations = [migrations.RunPython(fill)]
