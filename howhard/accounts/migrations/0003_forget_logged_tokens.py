from typing import Any

from django.db import migrations


def forget_logged_tokens(apps: Any, schema_editor: Any) -> None:
    """The admin site's log named each API token that was made there by the token itself, and its first page shows it."""
    entries = apps.get_model("admin", "LogEntry").objects.filter(content_type__app_label="authtoken")
    entries.update(object_repr="API token", object_id=None)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_allowance"), ("admin", "0003_logentry_add_action_flag_choices")]

    operations = [migrations.RunPython(forget_logged_tokens, migrations.RunPython.noop)]
