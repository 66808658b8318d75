from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0016_batches"),
    ]

    operations = [
        migrations.AlterField(
            model_name="logseries",
            name="marks",
            field=models.BinaryField(help_text="Four 64-bit numbers a row."),
        ),
    ]
