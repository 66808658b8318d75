from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_forget_logged_tokens")]

    operations = [
        migrations.RenameModel("Allowance", "TokenBucket"),
        migrations.RenameField("TokenBucket", "whole_at", "full_at"),
    ]
