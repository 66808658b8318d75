from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def name_origins(apps: Any, schema_editor: Any) -> None:
    apps.get_model("analysis", "Click").objects.filter(imported=True).update(origin="import")


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0011_whole_score_sets"),
        ("annotation", "0019_unfinished_import"),
    ]

    operations = [
        migrations.AddField(
            model_name="click",
            name="kind",
            field=models.CharField(
                choices=[("click", "Click"), ("impression", "Impression"), ("misfit", "Misfit")],
                default="click",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="click",
            name="origin",
            field=models.CharField(
                choices=[("page", "Page"), ("api", "Api"), ("import", "Import")], default="api", max_length=6
            ),
        ),
        migrations.AddField(
            model_name="clickstream",
            name="next_backbone",
            field=models.CharField(blank=True, help_text="Once its index is made.", max_length=500),
        ),
        migrations.AddField(
            model_name="clickstream",
            name="text_search",
            field=models.BooleanField(default=False, help_text="It was asked for."),
        ),
        migrations.AddField(
            model_name="concept",
            name="examples",
            field=models.JSONField(default=list, help_text="Its latest photos: the image, the query and the clicks."),
        ),
        migrations.AddField(
            model_name="concept",
            name="since",
            field=models.PositiveBigIntegerField(default=0, help_text="It was started afresh after this position."),
        ),
        migrations.CreateModel(
            name="HiddenPhoto",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hidden_from_search",
                        to="annotation.image",
                    ),
                ),
                (
                    "stream",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="hidden", to="analysis.clickstream"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LogImport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("file_name", models.CharField(max_length=255)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "stream",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="imports", to="analysis.clickstream"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="click",
            name="log_import",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="rows", to="analysis.logimport"
            ),
        ),
        migrations.RunPython(name_origins, migrations.RunPython.noop),
    ]
