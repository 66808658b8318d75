from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_vacuum_questions_often")]

    operations = [
        migrations.AddField(
            model_name="response",
            name="at_least_ms",
            field=models.FloatField(help_text="The deadline that a time-out reached. It has no rt_ms.", null=True),
        ),
    ]
