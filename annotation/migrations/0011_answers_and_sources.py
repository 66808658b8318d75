import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

SOURCES = [(name, name.capitalize()) for name in ("given", "assumed", "proposed", "confirmed", "crowd")]


class Migration(migrations.Migration):
    # That of analysis reads right and wrong as they were stored until now.
    dependencies = [("annotation", "0010_revisions_and_gate_rules"), ("analysis", "0007_carry_score_sets_over")]

    operations = [
        migrations.RemoveConstraint("question", "one_yes_and_one_no_question"),
        migrations.RemoveIndex("question", "questions_to_ask"),
        migrations.RenameField("question", "true_answer", "expected_answer"),
        migrations.AlterField(
            "question",
            "expected_answer",
            models.BooleanField(help_text="What it was made to be, on which leasing balances Yes and No."),
        ),
        migrations.AddField(
            "question", "true_answer", models.BooleanField(help_text="Null while it is undecided.", null=True)
        ),
        migrations.AddField("question", "source", models.CharField(choices=SOURCES, default="given", max_length=10)),
        migrations.AddField("question", "gold", models.BooleanField(default=False)),
        migrations.AddField(
            "question",
            "gold_by_hand",
            models.BooleanField(default=False, help_text="The researcher said whether it is gold."),
        ),
        migrations.AddIndex(
            "question",
            models.Index(
                condition=models.Q(open_slots__gt=0),
                fields=["study", "expected_answer", "-open_slots", "shuffle_key"],
                name="questions_to_ask",
            ),
        ),
        migrations.AddIndex(
            "question", models.Index(condition=models.Q(gold=True), fields=["study"], name="gold_questions")
        ),
        migrations.CreateModel(
            name="ResponseImport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("file_name", models.CharField(max_length=255)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="response_imports",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.RenameField("response", "true_answer", "stated_true_answer"),
        migrations.RenameField("response", "correct", "stated_correct"),
        migrations.AlterField(
            "response",
            "stated_true_answer",
            models.BooleanField(help_text="By an import, which has no question.", null=True),
        ),
        migrations.AlterField(
            "response",
            "stated_correct",
            models.BooleanField(help_text="By an import, where the answer is not known.", null=True),
        ),
        migrations.AddField(
            "response", "asked_about", models.CharField(blank=True, help_text="The class.", max_length=200)
        ),
        migrations.AddField(
            "response",
            "answer",
            models.CharField(blank=True, help_text="As given. Empty where an import does not say.", max_length=200),
        ),
        migrations.AddField(
            "response", "further_columns", models.JSONField(help_text="What else came with it, by name.", null=True)
        ),
        migrations.AddField(
            "response",
            "imported_with",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="responses",
                to="annotation.responseimport",
            ),
        ),
        migrations.RemoveField("enrolment", "tally"),
        migrations.AddField(
            "enrolment",
            "graded_answers",
            models.PositiveIntegerField(default=0, help_text="Of those, where the truth is established."),
        ),
        migrations.AddField(
            "enrolment",
            "holds_places",
            models.BooleanField(default=True, editable=False, help_text="Their answers count in the quotas."),
        ),
        migrations.AddField(
            "study",
            "settled_revision",
            models.PositiveBigIntegerField(default=0, editable=False, help_text="See collecting.truths."),
        ),
    ]
