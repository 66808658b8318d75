"""Whom the gate turns down when VOC photos come as class folders, beside the same photos with their full labels.

    python -m benchmarks.class_folders ../shared/data/VOC2012

The people are simulated, and answer by what VOC's labels say is there.
"""

import argparse
import os
import random
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import django

CLASSES, PHOTOS_A_CLASS, PEOPLE = ("car", "cat", "chair", "dog", "person"), 30, 20


def lay_out(voc: Path, scratch: Path) -> dict[str, set[str]]:
    """Writes `folders/` and `full/`, and returns the classes that each photo shows."""
    shown: dict[str, set[str]] = {}
    left = dict.fromkeys(CLASSES, PHOTOS_A_CLASS)
    photos = sorted((voc / "JPEGImages").iterdir())
    for photo in random.Random(0).sample(photos, len(photos)):
        labels = ElementTree.parse(voc / "Annotations" / f"{photo.stem}.xml")
        for item in labels.findall("object"):
            if item.findtext("name") not in CLASSES:
                labels.getroot().remove(item)
        clear = [str(item.findtext("name")) for item in labels.findall("object") if item.findtext("difficult") != "1"]
        if clear and left[clear[0]]:
            left[clear[0]] -= 1
            shown[photo.stem] = {str(item.findtext("name")) for item in labels.findall("object")}
            for folder in (scratch / "folders" / clear[0], scratch / "full"):
                folder.mkdir(parents=True, exist_ok=True)
                shutil.copy(photo, folder)
            labels.write(scratch / "full" / f"{photo.stem}.xml")
    return shown


def measure(slug: str, folder: Path, shown: dict[str, set[str]]) -> None:
    from django.core.management import call_command

    from annotation.models import Question, Study
    from annotation.simulation.crowd import simulate

    def is_there(question: Question) -> bool:
        return question.category.name in shown[Path(question.image.name).name]

    with Path(os.devnull).open("w") as quiet:
        call_command("import_images", slug, folder, stdout=quiet)
        call_command("options", slug, "questions_per_person=50", stdout=quiet)
    study = Study.objects.get(slug=slug)
    standings = simulate(study, PEOPLE, guessers=0, is_there=is_there)
    questions = list(study.questions.filter(expected_answer=False).select_related("image", "category"))
    decided = [question for question in questions if question.source == "crowd"]
    cells = (
        sum(map(is_there, questions)),
        PEOPLE - standings["trusted"],
        len(decided),
        sum(question.true_answer != is_there(question) for question in decided),
    )
    print(f"| {slug} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("voc", type=Path)
    with TemporaryDirectory() as name:
        truth = lay_out(parser.parse_args().voc, Path(name))
        os.environ.update(HOWHARD_DATA_DIR=f"{name}/data", DATABASE_URL="", DJANGO_SETTINGS_MODULE="howhard.settings")
        django.setup()
        print(
            f"| labels | wrong No questions | of {PEOPLE} honest people, turned down | decided by the crowd | wrongly |"
        )
        for labels in ("full", "folders"):
            measure(labels, Path(name, labels), truth)
