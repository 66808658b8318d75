from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0008_flag_quick_imports"),
    ]

    operations = [
        migrations.AddField(
            model_name="image",
            name="appearance",
            field=models.CharField(blank=True, help_text="Its perceptual hash.", max_length=128),
        ),
        migrations.AddField(
            model_name="image",
            name="first_copy",
            field=models.CharField(
                blank=True, help_text="The content hash of this picture's first file, in any study.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="image",
            name="copy_group",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Case(models.When(first_copy="", then="content_hash"), default="first_copy"),
                output_field=models.CharField(max_length=64),
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(fields=["study", "copy_group"], name="images_by_copy_group"),
        ),
    ]
