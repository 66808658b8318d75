import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0009_copies"),
    ]

    operations = [
        migrations.AddField(
            model_name="enrolment",
            name="revision",
            field=models.PositiveIntegerField(default=0, editable=False, help_text="See collecting.revision."),
        ),
        migrations.AddField(
            model_name="study",
            name="revision",
            field=models.PositiveBigIntegerField(default=0, editable=False, help_text="See collecting.revision."),
        ),
        migrations.AlterField(
            model_name="study",
            name="accuracy_threshold",
            field=models.FloatField(
                default=0.9,
                help_text="0.9 is 90%. Weighing the evidence allows for bad luck, and then passes about 87.5%.",
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(0.99),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="gate_rule",
            field=models.CharField(
                choices=[
                    ("evidence", "Weigh the evidence"),
                    ("replicate", "The paper's gate and scoring"),
                    ("paper", "Accuracy over all answers"),
                    ("gold", "Accuracy on gold only"),
                    ("sure", "Exclude only if surely too low"),
                ],
                default="evidence",
                help_text="Weighing the evidence turns down few careful people by bad luck. The paper's gate turns down about one in four of them in a short study, and stops no guesser early.",
                max_length=10,
            ),
        ),
    ]
