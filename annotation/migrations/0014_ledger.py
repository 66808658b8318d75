import uuid
from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation.models.study


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0013_remove_image_gold"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RenameField("enrolment", "last_seen_at", "last_answer_at"),
        migrations.AddField(
            model_name="enrolment",
            name="earlier_answers",
            field=models.PositiveIntegerField(default=0, help_text="After practice, in earlier rounds."),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="invited",
            field=models.BooleanField(default=False, help_text="To a further round."),
        ),
        migrations.AlterField(
            model_name="enrolment",
            name="last_answer_at",
            field=models.DateTimeField(default=django.utils.timezone.now, help_text="At first, when the round began."),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="needs_judging",
            field=models.BooleanField(default=False, editable=False, help_text="See collecting.judging."),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="round",
            field=models.PositiveSmallIntegerField(default=1, help_text="Each has its own code, ending and pay."),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="round_began_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="study",
            name="batch_began_at",
            field=models.DateTimeField(
                editable=False,
                help_text="When photos were last added to answered ones, or people invited back.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="currency",
            field=models.CharField(
                blank=True,
                help_text="Such as GBP or USD.",
                max_length=3,
                validators=[
                    django.core.validators.RegexValidator("\\A[A-Za-z]{3}\\Z", "Use three letters, such as GBP or USD.")
                ],
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="return_codes",
            field=models.JSONField(
                default=annotation.models.study.new_return_codes,
                editable=False,
                help_text="By ending. Empty where Prolific knows only the other two.",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="reward",
            field=models.DecimalField(
                blank=True,
                decimal_places=2,
                help_text="The least that someone gets who finishes or is screened out. On Prolific, the study's reward there.",
                max_digits=9,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
            ),
        ),
        migrations.AlterField(
            model_name="enrolment",
            name="active_seconds",
            field=models.FloatField(default=0, help_text="In all rounds. See pay.time_worked."),
        ),
        migrations.AlterField(
            model_name="study",
            name="hourly_rate",
            field=models.DecimalField(
                decimal_places=2,
                default=Decimal("12"),
                help_text="For the time worked. A change applies to those who arrive after it.",
                max_digits=9,
                validators=[django.core.validators.MinValueValidator(0)],
            ),
        ),
        migrations.AlterField(
            model_name="trial",
            name="void_reason",
            field=models.CharField(
                blank=True,
                choices=[
                    ("hidden", "The tab was hidden"),
                    ("blurred", "The window lost focus"),
                    ("reloaded", "The page was reloaded"),
                    ("zoomed", "The page was zoomed"),
                    ("load_failed", "The image did not load"),
                ],
                max_length=12,
            ),
        ),
        migrations.CreateModel(
            name="Ending",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("round", models.PositiveSmallIntegerField()),
                (
                    "how",
                    models.CharField(
                        choices=[
                            ("finished", "Finished"),
                            ("screened_out", "Screened out"),
                            ("left_early", "Left early"),
                            ("study_closed", "Study closed"),
                            ("technical_failure", "Technical failure"),
                            ("dismissed", "Dismissed"),
                            ("no_consent", "No consent"),
                            ("study_full", "Study full"),
                        ],
                        max_length=20,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("code", models.CharField(help_text="The one that they are shown.", max_length=40)),
                ("answers", models.PositiveIntegerField(help_text="By then, after practice, in all rounds.")),
                ("rewarded", models.BooleanField(help_text="They are due at least the reward.")),
                (
                    "approves",
                    models.BooleanField(help_text="Prolific pays that reward, by approving their submission."),
                ),
                ("platform_ids", models.JSONField(default=dict)),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="endings", to="annotation.enrolment"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="enrolment",
            name="ending",
            field=models.ForeignKey(
                help_text="Null while they may take trials.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="annotation.ending",
            ),
        ),
        migrations.CreateModel(
            name="Payout",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("approve", "Approvals on Prolific"),
                            ("bonuses", "Bonuses on Prolific"),
                            ("direct", "Other payments"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("prepared", "Prepared"),
                            ("confirmed", "Confirmed"),
                            ("unknown", "Unknown"),
                            ("paid", "Paid"),
                            ("discarded", "Discarded"),
                        ],
                        default="prepared",
                        max_length=10,
                    ),
                ),
                ("lines", models.JSONField(help_text="Each an enrolment's id, a round and an amount.")),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("note", models.TextField(blank=True, help_text="Why it was discarded.")),
                ("batch_id", models.CharField(blank=True, help_text="Prolific's, where its API pays.", max_length=100)),
                (
                    "price",
                    models.DecimalField(
                        decimal_places=2, help_text="Prolific's, with fees and VAT.", max_digits=15, null=True
                    ),
                ),
                ("sent_at", models.DateTimeField(null=True)),
                (
                    "bonuses_before",
                    models.JSONField(default=list, help_text="For each line, what Prolific had paid by then."),
                ),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="payouts", to="annotation.study"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="LedgerEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "erased_as",
                    models.UUIDField(help_text="Random. It keeps an erased person's entries together.", null=True),
                ),
                ("round", models.PositiveSmallIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("earned", "Earned"),
                            ("top_up", "Due above that, as the reward"),
                            ("reward", "Reward paid"),
                            ("bonus", "Bonus paid"),
                            ("paid", "Paid"),
                            ("returned", "Submission cannot be approved"),
                            ("unknown", "Earlier payments unknown"),
                            ("stated", "Payments stated"),
                        ],
                        max_length=10,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("amount", models.DecimalField(decimal_places=2, max_digits=15)),
                ("seconds", models.FloatField(default=0)),
                (
                    "answers",
                    models.PositiveIntegerField(
                        default=0, help_text="After practice, whether or not they count in scores."
                    ),
                ),
                (
                    "enrolment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="ledger",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="ledger", to="annotation.study"
                    ),
                ),
                (
                    "payout",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="entries",
                        to="annotation.payout",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "ledger entries",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ProlificStudy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.UUIDField(
                        default=uuid.uuid4, help_text="In its name on Prolific, to find it after a timeout."
                    ),
                ),
                ("external_id", models.CharField(blank=True, max_length=100)),
                ("status", models.CharField(default="UNPUBLISHED", max_length=40)),
                (
                    "description",
                    models.TextField(help_text="What people read on Prolific before they start.", max_length=5000),
                ),
                ("places", models.PositiveIntegerField(help_text="People to recruit at first.")),
                ("minutes", models.PositiveIntegerField(help_text="How long Prolific tells people that it takes.")),
                ("devices", models.JSONField()),
                (
                    "at_once",
                    models.PositiveIntegerField(
                        default=100, help_text="What the server can carry.", verbose_name="people at once"
                    ),
                ),
                (
                    "spare_budget",
                    models.DecimalField(
                        decimal_places=2,
                        help_text="The most to spend on replacing people whom the gate turns down.",
                        max_digits=9,
                    ),
                ),
                (
                    "project",
                    models.CharField(
                        blank=True, help_text="Its id. Empty is the account's first project.", max_length=100
                    ),
                ),
                (
                    "invited_only",
                    models.BooleanField(default=False, help_text="Only for the people invited to a further round."),
                ),
                ("reward", models.DecimalField(decimal_places=2, max_digits=9, null=True)),
                (
                    "price",
                    models.DecimalField(
                        decimal_places=2, help_text="Of `places`, with fees and VAT.", max_digits=15, null=True
                    ),
                ),
                ("added_places", models.PositiveIntegerField(default=0)),
                ("paused_by_us", models.BooleanField(default=False)),
                ("statuses", models.JSONField(default=dict, help_text="How many of its submissions have each.")),
                (
                    "strangers",
                    models.PositiveIntegerField(default=0, help_text="Approved or awaiting review, yet unknown here."),
                ),
                ("read_at", models.DateTimeField(null=True)),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prolific_studies",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "Prolific studies",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ProlificToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.CharField(max_length=500)),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prolific_token",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProtocolVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("hourly_rate", models.DecimalField(decimal_places=2, max_digits=9)),
                ("reward", models.DecimalField(decimal_places=2, max_digits=9, null=True)),
                (
                    "corrected_reward",
                    models.DecimalField(
                        decimal_places=2,
                        help_text="Where the researcher says that `reward` was a slip.",
                        max_digits=9,
                        null=True,
                    ),
                ),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("consent_text", models.TextField()),
                ("options", models.JSONField(help_text="The others, by name.")),
                (
                    "at_upgrade",
                    models.BooleanField(default=False, help_text="Its people came before versions were kept."),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="protocol_versions",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="ending",
            name="protocol",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="endings",
                to="annotation.protocolversion",
            ),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="protocol",
            field=models.ForeignKey(
                help_text="The one that they met in this round. Imported and simulated people have none, and no pay.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="enrolments",
                to="annotation.protocolversion",
            ),
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("round", models.PositiveSmallIntegerField()),
                ("external_id", models.CharField(max_length=100)),
                ("status", models.CharField(max_length=40)),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "prolific_study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="annotation.prolificstudy",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("enrolment", "round"), name="one_submission_a_round")],
            },
        ),
        migrations.CreateModel(
            name="TurnedAway",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "how",
                    models.CharField(
                        choices=[
                            ("finished", "Finished"),
                            ("screened_out", "Screened out"),
                            ("left_early", "Left early"),
                            ("study_closed", "Study closed"),
                            ("technical_failure", "Technical failure"),
                            ("dismissed", "Dismissed"),
                            ("no_consent", "No consent"),
                            ("study_full", "Study full"),
                        ],
                        max_length=20,
                    ),
                ),
                ("visits", models.PositiveIntegerField(default=0)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="turned_away", to="annotation.study"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "how"), name="one_count_an_ending")],
            },
        ),
    ]
