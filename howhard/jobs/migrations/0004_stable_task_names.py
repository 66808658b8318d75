"""A job's name was the path of its function. A message that names such a path is dropped, and its job sent again."""

from typing import Any

from django.db import migrations

PATHS = (
    "annotation.tasks.import_upload",
    "analysis.tasks.score",
    "analysis.tasks.train",
    "analysis.tasks.classify",
    "analysis.tasks.predict",
    "analysis.comparison.tasks.compare",
    "analysis.concepts.tasks.learn",
    "analysis.concepts.tasks.describe",
    "analysis.experiments.tasks.experiment",
    "analysis.shards.tasks.extract_shard",
)


def drop_paths(apps: Any, schema_editor: Any) -> None:
    for path in PATHS:
        apps.get_model("jobs", "Job").objects.filter(task=path).update(task=path.rpartition(".")[2])


def restore_paths(apps: Any, schema_editor: Any) -> None:
    for path in PATHS:
        apps.get_model("jobs", "Job").objects.filter(task=path.rpartition(".")[2]).update(task=path)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_workers_and_mishaps")]
    operations = [migrations.RunPython(drop_paths, restore_paths)]
