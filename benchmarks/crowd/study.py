"""A study for simulated people, written straight into the tables.

The server tells nobody a true answer, so here the class that a question names gives it away, with the picture's
difficulty: `present 7` or `absent 7`.
"""

import hashlib
import io
import random
from pathlib import Path
from statistics import NormalDist

import numpy as np
from django.conf import settings
from django.db import transaction
from PIL import Image as Picture

from annotation.collecting.gold import GOLD_IMAGES
from annotation.importing.images import update_statistics
from annotation.models import Category, Image, Question, Study
from howhard.files.photos import content_hash

LEVELS = 20
DIFFICULTIES = [NormalDist().inv_cdf((level + 0.5) / LEVELS) for level in range(LEVELS)]
PAPERS_IMAGES = 11_540
VOC_SIZE = (500, 375)
SMALL_SIZE = (96, 72)


def read_question(target: str) -> tuple[float, bool]:
    """The difficulty and the true answer."""
    truth, level = target.split()
    return DIFFICULTIES[int(level)], truth == "present"


@transaction.atomic
def open_study(slug: str, images: int, size: tuple[int, int] | None = None, **options: object) -> Study:
    """With the gold on top of `images`. Without a `size`, the pictures have no files.

    It is not flagged as simulated, since such a study lets nobody in over HTTP. Its name and its people's ids say so.
    """
    rng, count = random.Random(slug), images + GOLD_IMAGES
    study = Study.objects.create(
        slug=slug, name="Simulated crowd", state="open", recruiting="prolific", showable_images=count, **options
    )
    classes = {
        (truth, level): Category.objects.create(study=study, name=f"{'present' if truth else 'absent'} {level}").pk
        for truth in (True, False)
        for level in range(LEVELS)
    }
    hashes = (
        _store_photos(count, size) if size else [hashlib.sha256(rng.randbytes(8)).hexdigest() for _ in range(count)]
    )
    rows = (
        Image(
            study=study,
            name=f"{number:06}",
            content_hash=photo_hash,
            # The pictures differ only in a corner, and comparing them all would take an hour.
            appearance=hashlib.sha512(photo_hash.encode()).hexdigest(),
            first_copy=photo_hash,
            planted_difficulty=DIFFICULTIES[number % LEVELS],
        )
        for number, photo_hash in enumerate(hashes)
    )
    questions = (
        Question(
            study_id=study.pk,
            image_id=image.pk,
            category_id=classes[truth, number % LEVELS],
            expected_answer=truth,
            true_answer=truth,
            gold=number < GOLD_IMAGES,
            quota=0 if number < GOLD_IMAGES else study.answers_per_question,
            open_slots=0 if number < GOLD_IMAGES else study.answers_per_question,
            shuffle_key=rng.random(),
        )
        for number, image in enumerate(Image.objects.bulk_create(rows, batch_size=2000))
        for truth in (True, False)
    )
    Question.objects.bulk_create(questions, batch_size=2000)
    update_statistics()
    return study


def _store_photos(count: int, size: tuple[int, int]) -> list[str]:
    """With about a photo's detail, and each with a corner of its own. Not through storage, which waits for the disk."""
    rng = np.random.default_rng(count)

    def noise(width: int, height: int) -> Picture.Image:
        return Picture.fromarray(rng.integers(0, 256, (height, width, 3), dtype=np.uint8))

    photo, hashes = noise(size[0] // 8, size[1] // 8).resize(size, Picture.Resampling.BICUBIC), []
    for _ in range(count):
        photo.paste(noise(16, 16))
        photo.save(encoded := io.BytesIO(), "JPEG")
        hashes.append(photo_hash := content_hash(encoded.getvalue()))
        path = Path(settings.MEDIA_ROOT, "originals", photo_hash[:2], photo_hash)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded.getvalue())
    return hashes
