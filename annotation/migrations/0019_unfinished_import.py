import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0018_enrolment_lapses"),
    ]

    operations = [
        migrations.CreateModel(
            name="UnfinishedImport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("images", models.JSONField(default=list, help_text="Ids, to forget unless something refers to them.")),
                ("questions", models.BinaryField(help_text="To store.", null=True)),
                (
                    "responses",
                    models.ForeignKey(
                        help_text="To take back.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="annotation.responseimport",
                    ),
                ),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="unfinished_import",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
    ]
