from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("analysis", "0007_carry_score_sets_over")]

    operations = [migrations.RemoveField("scoreset", "answers_version")]
