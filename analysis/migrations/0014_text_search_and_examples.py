from collections import Counter, defaultdict
from typing import Any

from django.db import migrations, models
from django.db.models import Max, Sum

from annotation.wording import spoken_name
from predictor.concepts.relevance import QueryIndex, Relevance

KEPT = 300


def gather_examples(apps: Any, schema_editor: Any) -> None:
    """Each concept's latest clicked photos, from the clicks that its detector has learned."""
    for stream in apps.get_model("analysis", "ClickStream").objects.filter(concepts__clicks__gt=0).distinct():
        concepts = stream.concepts.filter(clicks__gt=0)
        for offset in set(concepts.values_list("offset", flat=True)):
            clicks = stream.clicks.filter(position__lte=offset, kind="click").values_list("query", "image")
            by_query = defaultdict(list)
            for query, *row in clicks.annotate(Max("position"), Sum("count")).order_by().iterator():
                by_query[query].append(row)
            queries = QueryIndex(by_query)
            for concept in concepts.filter(offset=offset):
                relevance = Relevance([concept.name, spoken_name(concept.name), *concept.synonyms], concept.exceptions)
                latest, counts = Counter[tuple[int, str]](), Counter[tuple[int, str]]()
                for query in queries.relevant_to(relevance):
                    synonym = next((each for each in concept.synonyms if Relevance([each])(query)), "")
                    for image, position, count in by_query[query]:
                        latest[image, synonym] = max(latest[image, synonym], position)
                        counts[image, synonym] += count
                concept.examples = [[*key, counts[key]] for key, _ in reversed(latest.most_common(KEPT))]
                concept.save(update_fields=["examples"])


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0013_logs_and_waiting_clicks"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="clickstream",
            name="text_search",
        ),
        migrations.AddField(
            model_name="clickstream",
            name="text_file_name",
            field=models.CharField(blank=True, help_text="The photos' vectors by the text model.", max_length=200),
        ),
        migrations.AddField(
            model_name="clickstream",
            name="text_model",
            field=models.CharField(blank=True, help_text="Empty unless text search is turned on.", max_length=500),
        ),
        migrations.AddField(
            model_name="clickstream",
            name="text_version",
            field=models.CharField(blank=True, max_length=50),
        ),
        migrations.AlterField(
            model_name="concept",
            name="examples",
            field=models.JSONField(default=list, help_text="Its latest photos; see `examples.py`."),
        ),
        migrations.RunPython(gather_examples, migrations.RunPython.noop),
    ]
