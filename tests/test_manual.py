"""The manual's links lead somewhere, its commands exist, and its tutorials run."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from django.core.management import get_commands, load_command_class
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from annotation.models import Study
from annotation.simulation.displays import generate_displays
from annotation.simulation.toy_detector import detect
from predictor.backbone_spec import DEFAULT_BACKBONE
from tests.support.datasets import picture
from tests.support.needs import ROOT, backbone
from tests.support.studies import command

pytestmark = pytest.mark.database_free
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCES = ("howhard", "annotation", "analysis", "predictor", "benchmarks", "templates", "static")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub makes them. A second heading of one name would get a number, which the next edit may shift."""
    names = [
        re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in re.findall(r"(?m)^#+ (.+)", prose(page))
    ]
    return {name for name in names if names.count(name) == 1}


def leads_somewhere(link, start):
    path, _, anchor = link.partition("#")
    target = start.parent / path if path else start
    return target.is_file() and (not anchor or anchor in anchors(target))


def howhard_commands(text):
    """The arguments of each, and the file that takes its output."""
    for block in re.findall(r"(?ms)^```sh\n(.*?)^```", text):
        for line in re.findall(r"(?m)^(?:\w+=\S+ )*howhard (.*)", block.replace("\\\n", "")):
            arguments, _, output = line.partition(" #")[0].partition(" > ")
            yield shlex.split(arguments), output.strip()


def run_commands(text):
    """Gives what each printed."""
    shown = []
    for arguments, output in howhard_commands(text):
        if arguments != ["serve"]:  # which never ends; a test's client visits what it would serve
            shown.append(command(*arguments)[0])
            if output:
                Path(output).write_text(shown[-1])
    return shown


def test_every_link_and_anchor_resolves():
    links = [(link, page) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))]
    files = (file for name in SOURCES for file in (ROOT / name).rglob("*") if file.suffix in (".py", ".html", ".js"))
    links += [(link, PAGES[0]) for file in files for link in re.findall(r"docs/[\w-]+\.md[#\w-]*", file.read_text())]
    assert len(links) > 60
    assert not [f"{page.name}: {link}" for link, page in links if not leads_somewhere(link, page)]
    assert not [page for page in PAGES[1:] if f"](docs/{page.name})" not in PAGES[0].read_text()]


def test_every_command_in_the_manual_parses():
    shown = [arguments for page in PAGES for arguments, _ in howhard_commands(page.read_text())]
    assert len(shown) > 40
    for name, *arguments in shown:
        load_command_class(get_commands()[name], name).create_parser("howhard", name).parse_args(arguments)


@pytest.mark.django_db
def test_the_tutorial_runs(tmp_path, monkeypatch, client):
    tutorial = (ROOT / "docs/running-a-study.md").read_text().split("\n## ")[1]
    monkeypatch.chdir(tmp_path)
    count = int(re.search(r"of (\d+) or more labelled", tutorial)[1])
    for number in range(count):
        (folder := Path("photos", ("cat", "dog")[number % 2])).mkdir(parents=True, exist_ok=True)
        picture(f"tutorial{number}", clutter=2 + number).save(folder / f"{number}.jpg")

    shown = run_commands(tutorial)

    scores, predicted = pd.read_csv("scores.csv"), pd.read_csv("predicted.csv")
    assert scores["score"].count() == predicted["score"].count() == count
    assert scores["simulated"].all() and len(pd.read_csv("times.csv")) > 6 * count
    assert "Simulated annotators" in Path("report.html").read_text()
    assert "Cats and dogs" in client.get(re.search(r"127\.0\.0\.1:8000(/s/pets/\S+/)", "".join(shown))[1]).text
    assert Study.objects.get(simulated=False).state == "open"


def write_detected_displays(count):
    Path("photos").mkdir()
    images = generate_displays(Path("photos"), count)[0].images
    classes = sorted({item.category for image in images for item in image.objects})
    truth, found = [], []

    def box(number, name, left, top, right, bottom):
        size = [right - left, bottom - top]
        place = {"bbox": [left, top, *size], "area": size[0] * size[1], "iscrowd": 0}
        return {"image_id": number, "category_id": classes.index(name) + 1, **place}

    for number, image in enumerate(images, 1):
        truth += [box(number, item.category, *item.box) for item in image.objects]
        detections = detect(Image.open(image.photo))
        found += [box(number, name, *corners) | {"score": score} for name, score, *corners in detections]
    labels = {
        "info": {},
        "images": [
            {"id": at, "file_name": each.photo.name, "width": 720, "height": 540} for at, each in enumerate(images, 1)
        ],
        "annotations": [each | {"id": at} for at, each in enumerate(truth, 1)],
        "categories": [{"id": at, "name": name} for at, name in enumerate(classes, 1)],
    }
    Path("labels.json").write_text(json.dumps(labels))
    Path("detections.json").write_text(json.dumps(found))


def test_the_tutorial_from_a_folder_to_an_answer_runs(tmp_path, monkeypatch):
    backbone(DEFAULT_BACKBONE)
    tutorial = (ROOT / "docs/first-answer.md").read_text()
    monkeypatch.chdir(tmp_path)
    write_detected_displays(12)

    run_commands(tutorial)
    exec(re.search(r"(?ms)^```python\n(.*?)^```", tutorial)[1], notebook := {})

    labels = COCO("labels.json")
    plain = COCOeval(labels, labels.loadRes("detections.json"), "bbox")
    plain.evaluate(), plain.accumulate(), plain.summarize()
    figures = notebook["result"].data
    assert figures["overall"]["ap"] == pytest.approx(plain.stats[0], abs=1e-4) and plain.stats[0] > 0.3
    assert figures["scores"]["origin"] == "predicted"
    assert [level["images"] for level in figures["levels"]] == [4, 4, 4]
    assert all("predicted" in Path(page).read_text() for page in ("photos.html", "detector.html"))
    assert len(pd.read_csv("misses.csv")["image"].unique()) == len(figures["easy_misses"])
    assert len(COCO("levels/hard/annotations/instances_all.json").imgs) == 4 == len(pd.read_csv("levels.csv")) / 3
