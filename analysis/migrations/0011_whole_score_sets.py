from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0010_unfinished_click_imports"),
    ]

    operations = [
        migrations.AddField(
            model_name="scoreset",
            name="is_whole",
            field=models.BooleanField(default=True, help_text="False, and hidden, while it is written or removed."),
        ),
    ]
