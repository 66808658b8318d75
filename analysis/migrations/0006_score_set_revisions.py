import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analysis", "0005_click_streams"), ("annotation", "0010_revisions_and_gate_rules")]

    operations = [
        migrations.AddField("scoreset", "is_active", models.BooleanField(default=False)),
        migrations.AddField(
            "scoreset",
            "revision",
            models.PositiveBigIntegerField(default=0, help_text="The study's, when it was made."),
        ),
        migrations.AddField(
            "scoreset",
            "replicates_paper",
            models.BooleanField(default=False, help_text="Whether the study did, when it was made."),
        ),
        migrations.AddField(
            "scoreset",
            "last_response",
            models.BigIntegerField(help_text="The newest that it read; null where not known.", null=True),
        ),
        migrations.AlterField(
            "scoreset",
            "chosen",
            models.BooleanField(default=False, help_text="The researcher made it the active set by hand."),
        ),
        migrations.RemoveConstraint("scoreset", "one_chosen_score_set"),
        migrations.AddConstraint(
            "scoreset",
            models.UniqueConstraint(condition=models.Q(is_active=True), fields=("study",), name="one_active_score_set"),
        ),
        migrations.CreateModel(
            name="DroppedAnswer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rule", models.CharField(max_length=50)),
                (
                    "response",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.response",
                    ),
                ),
                (
                    "score_set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="dropped_answers",
                        to="analysis.scoreset",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("score_set", "response"), name="one_rule_a_dropped_answer")
                ]
            },
        ),
    ]
