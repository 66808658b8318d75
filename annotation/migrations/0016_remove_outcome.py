from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotation", "0015_fill_ledger")]

    operations = [migrations.RemoveField("enrolment", "outcome")]
