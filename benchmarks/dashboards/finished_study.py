"""A finished, simulated study written straight into the tables, which takes seconds where `simulate` takes minutes."""

import hashlib
import random
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.collecting.gold import GOLD_IMAGES
from annotation.collecting.standing import reassess
from annotation.importing.questions import draw_questions, insert_questions
from annotation.models import Annotator, Category, Enrolment, Image, LabelledObject, Question, Response, Study, Trial
from annotation.simulation.people import SimulatedPerson
from howhard.bulk import write_in_turns

CLASSES = 20


@transaction.atomic
def finished_study(slug: str, images: int, people: int) -> Study:
    """Each question has three answers, and everyone has also met all the gold."""
    rng = random.Random(0)
    study = Study.objects.create(slug=slug, name=slug, simulated=True, showable_images=images)
    _add_images(study, images, rng)
    known_absent = dict.fromkeys(
        study.images.values_list("name", flat=True), frozenset(study.categories.values_list("name", flat=True))
    )
    write_in_turns(insert_questions(study, draw_questions(study, known_absent)))
    study.questions.filter(image__name__lt=f"{GOLD_IMAGES:06}").update(gold=True)
    study.questions.filter(gold=False).update(quota=3)
    questions = list(study.questions.select_related("image").order_by("image", "true_answer"))
    gold, ordinary = questions[: 2 * GOLD_IMAGES], questions[2 * GOLD_IMAGES :]
    asked = [[rng.choice(gold[at : at + 2]) for at in range(0, len(gold), 2)] for _ in range(people)]
    for at in range(0, len(ordinary), 2):
        for turn, person in enumerate(rng.sample(range(people), 6)):
            asked[person].append(ordinary[at + turn % 2])
    for number, own in enumerate(asked):
        rng.shuffle(own)
        _add_person(study, number, own, rng)
    return study


def _add_images(study: Study, count: int, rng: random.Random) -> None:
    classes = Category.objects.bulk_create(Category(study=study, name=f"class {number}") for number in range(CLASSES))
    images = Image.objects.bulk_create(
        Image(
            study=study,
            name=f"{number:06}",
            content_hash=hashlib.sha256(f"{study.slug}{number}".encode()).hexdigest(),
            labels_hash="generated",
            width=500,
            height=375,
            planted_difficulty=rng.gauss(0, 1),
        )
        for number in range(count)
    )
    objects = []
    for image in images:
        for place in range(rng.randint(1, 5)):
            x, y = rng.uniform(0, 300), rng.uniform(0, 200)
            box = {"xmin": x, "ymin": y, "xmax": x + rng.uniform(9, 200), "ymax": y + rng.uniform(9, 175)}
            flags = {name: place > 0 and rng.random() < 0.3 for name in ("truncated", "occluded", "difficult")}
            objects.append(LabelledObject(image=image, category=rng.choice(classes), **box, **flags))
    LabelledObject.objects.bulk_create(objects)


def _add_person(study: Study, number: int, questions: list[Question], rng: random.Random) -> None:
    person, start = SimulatedPerson.draw(rng, guesses=False), timezone.now() - timedelta(hours=rng.uniform(1, 9))
    answers = [person.respond(rng, each.image.planted_difficulty or 0, each.true_answer) for each in questions]
    enrolment = Enrolment.objects.create(
        study=study,
        annotator=Annotator.objects.create(source="simulated", scope=study.slug, external_id=str(number)),
        gated=False,
    )
    trials = Trial.objects.bulk_create(
        Trial(enrolment=enrolment, question=each, kind="gold" if each.gold else "main", state="answered")
        for each in questions
    )
    Response.objects.bulk_create(
        Response(
            enrolment=enrolment,
            image_id=trial.question.image_id,
            question=trial.question,
            trial=trial,
            kind=trial.kind,
            position=at + 1,
            received_at=start + timedelta(seconds=4 * at),
            answer=Response.Answer.of(answers[at][0]),
            rt_ms=answers[at][1],
        )
        for at, trial in enumerate(trials)
    )
    reassess(enrolment)
