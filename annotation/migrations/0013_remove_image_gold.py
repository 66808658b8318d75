from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotation", "0012_fill_answers_and_sources")]

    operations = [migrations.RemoveIndex("image", "gold_images"), migrations.RemoveField("image", "gold")]
