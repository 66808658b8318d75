from typing import Any

import django.core.validators
from django.db import migrations, models

from annotation.models.study import new_link_key


def give_keys(apps: Any, schema_editor: Any) -> None:
    """A link that people hold, or that a platform hands out, has to go on working. Every other study gets a key."""
    studies = apps.get_model("annotation", "Study").objects
    real_people = apps.get_model("annotation", "Enrolment").objects.filter(
        annotator__source__in=["link", "prolific", "sona"]
    )
    on_a_platform = models.Q(recruiting__in=["prolific", "sona"]) & ~models.Q(state="draft")
    in_use = set(studies.filter(on_a_platform | models.Q(pk__in=real_people.values("study"))).values_list("pk"))
    for (pk,) in list(studies.values_list("pk")):
        studies.filter(pk=pk).update(link_key="" if (pk,) in in_use else new_link_key())


class Migration(migrations.Migration):
    dependencies = [("annotation", "0005_response_at_least_ms")]

    operations = [
        migrations.AddField(
            model_name="study",
            name="link_key",
            field=models.CharField(
                blank=True,
                default=new_link_key,
                help_text="The secret part of the link. If it is empty, anyone who guesses the study's short name "
                "can take part and see its photos.",
                max_length=64,
                validators=[
                    django.core.validators.RegexValidator(r"\A[A-Za-z0-9_-]+\Z", "Use letters, digits, - and _ only.")
                ],
            ),
        ),
        migrations.RunPython(give_keys, migrations.RunPython.noop),
    ]
