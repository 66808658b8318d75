"""A study of red, green and blue photos, and emulated clicks on it."""

import random
import tempfile
from pathlib import Path

from PIL import Image

from analysis.concepts.editing import prepare_search
from analysis.concepts.recording import NewClick, stream_of
from annotation.models import Study
from predictor.backbone_spec import EDGE_BACKBONE
from tests.support.datasets import annotation_xml, picture
from tests.support.studies import command

COLOURS = {"cat": "red", "dog": "lime", "diningtable": "blue"}


def add_coloured_photos(slug, numbers):
    """`cat07` is reddish, and labelled cat."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("Annotations", "JPEGImages"):
            (folder / part).mkdir()
        for number in numbers:
            kind = list(COLOURS)[number % 3]
            photo = picture(f"{slug}{number}", clutter=4)
            tinted = Image.blend(photo, Image.new("RGB", photo.size, COLOURS[kind]), 0.5)
            tinted.save(folder / "JPEGImages" / f"{kind}{number:02}.jpg")
            (folder / "Annotations" / f"{kind}{number:02}.xml").write_text(annotation_xml([kind]))
        command("import_images", slug, folder)


def coloured_stream(slug="study", count=24):
    add_coloured_photos(slug, range(count))
    prepare_search(stream := stream_of(Study.objects.get(slug=slug)), EDGE_BACKBONE)
    return stream


def emulated_clicks(study, count, seed=0):
    """One in ten is on a wrong photo."""
    rng, images = random.Random(seed), list(study.images.order_by("name").values_list("pk", "name"))
    queries = {"cat": "Cats", "dog": "a dog", "diningtable": "dining table"}
    clicks = []
    for number in range(count):
        pk, name = rng.choice(images)
        kind = name[:-2] if rng.random() < 0.9 else rng.choice(list(queries))
        clicks.append(NewClick(f"{seed}-{number}", pk, queries[kind], emulated=True))
    return clicks
