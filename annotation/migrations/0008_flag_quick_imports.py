from typing import Any

from django.db import migrations
from django.db.models import Count


def flag_quick_imports(apps: Any, schema_editor: Any) -> None:
    """Imported times under 150 ms get the flag that collected ones have, and their people's totals follow."""
    quick = apps.get_model("annotation", "Response").objects.filter(trial=None, rt_ms__lt=150, too_quick=False)
    for pk, count in list(quick.values_list("enrolment").annotate(Count("pk"))):
        enrolment = apps.get_model("annotation", "Enrolment").objects.get(pk=pk)
        enrolment.flagged_answers += count
        enrolment.save(update_fields=["flagged_answers"])
    quick.update(too_quick=True)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_erasure")]

    operations = [migrations.RunPython(flag_quick_imports, migrations.RunPython.noop)]
