"""The vectors of a study's photos, as one stored file that web processes and workers all read."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import safetensors.numpy
from django.core.files.storage import default_storage
from django.db import transaction

from analysis.concepts.models import ClickStream
from analysis.concepts.recording import locked
from annotation.models import Study
from howhard import storage
from howhard.files.photos import content_hash
from howhard.progress import Progress, silent
from predictor.concepts.ranking import varied

_VARIED = 96


@dataclass(frozen=True)
class Index:
    image_ids: np.ndarray
    """Rising."""
    vectors: np.ndarray
    varied: np.ndarray
    """The ids of photos that between them show what the study holds."""

    def rows(self, image_ids: list[int]) -> list[int]:
        """Each image's row in the index; -1 for one that came after the index was made."""
        found = np.searchsorted(self.image_ids, image_ids).clip(0, len(self.image_ids) - 1)
        return np.where(self.image_ids[found] == image_ids, found, -1).tolist()


def images_version(study: Study) -> str:
    return f"{study.labels_version}-{study.showable_images}"


@lru_cache(maxsize=3)
def load_index(file_name: str) -> Index:
    if content_hash(data := storage.read(file_name)) not in file_name:  # damaged, and so as good as lost
        default_storage.delete(file_name)
        raise FileNotFoundError(file_name)
    tensors = safetensors.numpy.load(data)
    return Index(tensors["image_ids"], tensors["vectors"].astype(np.float32), tensors["varied"])


def index_of(stream: ClickStream) -> Index | None:
    while name := stream.index_file_name:
        try:
            return load_index(name)
        except FileNotFoundError:  # a newer one has just replaced it; or it is lost, and is then made again
            ClickStream.objects.filter(pk=stream.pk, index_file_name=name).update(index_file_name="", index_version="")
            stream.refresh_from_db()
    return None


def build_index(stream: ClickStream, progress: Progress = silent) -> None:
    from analysis.features.extraction import study_features
    from predictor.concepts.embedding import embed

    version = images_version(stream.study)
    features = study_features(stream.study, stream.backbone, progress)
    order = np.argsort(features.image_ids)
    ids, vectors = np.array(features.image_ids)[order], embed(features.vectors, features.spec)[order]
    tensors = {"image_ids": ids, "vectors": vectors.astype(np.float16), "varied": ids[varied(vectors, _VARIED)]}
    data = safetensors.numpy.save(tensors, {"format": "1"})
    storage.store(file_name := f"search/{stream.pk}-{content_hash(data)}.safetensors", data)
    with transaction.atomic():
        current = locked(stream)
        if current.backbone != stream.backbone:
            return
        ClickStream.objects.filter(pk=stream.pk).update(index_file_name=file_name, index_version=version)
    if current.index_file_name not in ("", file_name):
        default_storage.delete(current.index_file_name)
