from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0008_remove_answers_version"),
    ]

    operations = [
        migrations.AddField(
            model_name="scoreset",
            name="anchor",
            field=models.JSONField(help_text="The earlier set whose scale it has, and the link to it.", null=True),
        ),
        migrations.AddField(
            model_name="scoreset",
            name="collection",
            field=models.JSONField(help_text="How those were collected; null where it was not kept.", null=True),
        ),
    ]
