"""Importing this sets Django up on a data folder of its own, for studies whose photos are only vectors."""

import os
from tempfile import TemporaryDirectory

import django
import numpy as np

from howhard.locations import data_dir

FEATURES = data_dir() / "features"
"""The usual cache, which outlasts the run."""
DATA = TemporaryDirectory()
os.environ |= {"HOWHARD_DATA_DIR": DATA.name, "DJANGO_SETTINGS_MODULE": "howhard.settings"}
os.environ |= dict.fromkeys(["DATABASE_URL", "CELERY_BROKER_URL", "HOWHARD_STORAGE_URL"], "")
django.setup()

from analysis.concepts.index import images_version, store_tensors  # noqa: E402
from analysis.concepts.models import ClickStream  # noqa: E402
from annotation.models import Image, Study  # noqa: E402
from predictor.backbone_spec import TEXT_MODEL  # noqa: E402
from predictor.concepts.ranking import varied  # noqa: E402


def new_stream(
    slug: str, vectors: np.ndarray, text_vectors: np.ndarray | None = None
) -> tuple[ClickStream, np.ndarray]:
    """With the ids of its images, which are named p0, p1 and so on."""
    study = Study.objects.create(slug=slug)
    photos = Image.objects.bulk_create(
        Image(study=study, name=f"p{at}", content_hash=f"{at:064}", labels_hash="-") for at in range(len(vectors))
    )
    ids = np.array([photo.pk for photo in photos])
    stream = ClickStream.objects.create(study=study, index_version=images_version(study))
    index = {"vectors": vectors.astype(np.float16), "varied": ids[varied(vectors, 96)]}
    stream.index_file_name = store_tensors(stream, image_ids=ids, **index)
    if text_vectors is not None:
        stream.text_model, stream.text_version = TEXT_MODEL, stream.index_version
        stream.text_file_name = store_tensors(stream, image_ids=ids, vectors=text_vectors.astype(np.float16))
    stream.save()
    return stream, ids
