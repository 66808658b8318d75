"""A finished study in which every text that a user can choose tries to be markup, a template or a formula."""

import csv

from analysis.concepts.index import build_index
from analysis.concepts.models import ClickStream
from analysis.concepts.recording import NewClick, record_clicks
from annotation.datasets.reading import read_dataset
from annotation.importing.images import import_images
from annotation.models import Study
from annotation.pay.payouts import prepare
from predictor.backbone_spec import EDGE_BACKBONE
from tests.support.annotators import ApiAnnotator
from tests.support.datasets import write_voc
from tests.support.studies import command

MARKUP = "\"'><img src=x class=planted onerror=alert(1)>"
TEXT = f"=1+1{MARKUP}{{{{7*7}}}}&amp;"
"""It has no slash, so that it can name a file."""
CLASSES = (TEXT, "</script><b>@dog</b>", "<a href='/'>%{x}</a>")
IMAGES = 32
QUERY = dict.fromkeys(("q", "name", "page", "model", "images", "reward", "next", "id", MARKUP), TEXT)


def hostile_study(folder, owner, slug="hostile"):
    texts = {"name": TEXT, "consent_text": f"</script>{TEXT}", "instructions": TEXT}
    short = {"practice_questions": 1, "qualifying_questions": 3, "questions_per_person": 28}
    study = Study.objects.create(slug=slug, owner=owner, state="open", **texts, **short)
    labels = {f"{TEXT}{number}": [CLASSES[number % 3]] * (1 + number % 4) for number in range(IMAGES)}
    import_images(study, read_dataset(write_voc(folder / "photos", labels, salt=slug)))
    study.refresh_from_db()
    for _ in range(3):
        ApiAnnotator(study).finish()
    prepare(study, "direct", owner.pk)
    with (table := folder / f"{TEXT}.csv").open("w", newline="") as stream:
        rows = [(TEXT, name, 600 + 20 * number, 1) for number, name in enumerate(labels)]
        csv.writer(stream).writerows([("annotator", "image", "rt_ms", "correct"), *rows])
    command("import_responses", slug, table)
    with table.open("w", newline="") as stream:
        csv.writer(stream).writerows([("image", "score"), *((name, number) for number, name in enumerate(labels))])
    command("score", slug)
    command("import_scores", slug, table)
    study.classifier_results.create(source=TEXT, average_precision=dict(zip(CLASSES, (0.3, 0.5, 0.8), strict=True)))
    stream = describe_photos(study)
    queries = [TEXT, f"{MARKUP} proposed"] * 5
    clicks = zip(study.images.order_by("pk"), queries, strict=False)
    record_clicks(stream, [NewClick(f"{TEXT}{image.pk}", image.pk, query, emulated=True) for image, query in clicks])
    stream.imports.create(file_name=TEXT, clicks=0)
    stream.waiting.create(image=TEXT, query=TEXT, time=study.created_at, count=1, emulated=True, kind="click")
    stream.concepts.create(name=TEXT, synonyms=[CLASSES[1]], exceptions=[CLASSES[2]])
    return study


def describe_photos(study):
    stream = ClickStream.objects.create(study=study, backbone=EDGE_BACKBONE)
    build_index(stream)
    stream.refresh_from_db()
    return stream
