import os
from tempfile import TemporaryDirectory

import django

with TemporaryDirectory() as folder:
    os.environ.pop("DATABASE_URL", None)  # never a database that holds someone's studies
    os.environ.update(HOWHARD_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="howhard.settings")
    django.setup()

    from benchmarks.dashboards.measuring import measure
    from howhard.database import prepare_database

    prepare_database()
    measure()
