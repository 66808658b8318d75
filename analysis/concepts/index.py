"""The vectors of a study's photos, as stored files that web processes and workers all read.

A file serves until the one that replaces it is whole.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import safetensors.numpy
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction

from analysis.concepts.forgetting import delete_forgotten_detectors, forget
from analysis.concepts.models import ClickStream
from analysis.concepts.recording import locked
from annotation.models import Study
from howhard import storage
from howhard.files.photos import content_hash
from howhard.progress import Progress, silent
from predictor.concepts.ranking import varied

_VARIED = 96


@dataclass(frozen=True, eq=False)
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

    @cached_property
    def varied_first(self) -> np.ndarray:
        """All rows, in the order for a query of which nothing is known."""
        first = self.rows(self.varied.tolist())
        rest = np.random.default_rng(0).permutation(len(self.image_ids))
        return np.append(first, rest[~np.isin(rest, first)]).astype(int)


def images_version(study: Study) -> str:
    return f"{study.labels_version}-{study.showable_images}"


def is_current(stream: ClickStream) -> bool:
    """Whether the photos are described in every way that was asked for."""
    versions = {stream.index_version, *([stream.text_version] if stream.text_model else [])}
    return versions == {images_version(stream.study)} and not stream.next_backbone


@lru_cache(maxsize=3)
def load_index(file_name: str) -> Index:
    tensors = _read(file_name)
    return Index(tensors["image_ids"], tensors["vectors"].astype(np.float32), tensors["varied"])


def index_of(stream: ClickStream) -> Index | None:
    while name := stream.index_file_name:
        try:
            return load_index(name)
        except FileNotFoundError:  # a newer one has just replaced it; or it is lost, and is then made again
            ClickStream.objects.filter(pk=stream.pk, index_file_name=name).update(index_file_name="", index_version="")
            stream.refresh_from_db()
    return None


def text_vectors_of(stream: ClickStream, index: Index) -> np.ndarray | None:
    """The text model's vector for each row of the index. None without text search."""
    while name := stream.text_file_name:
        try:
            return _text_vectors(name, index)
        except FileNotFoundError:
            ClickStream.objects.filter(pk=stream.pk, text_file_name=name).update(text_file_name="", text_version="")
            stream.refresh_from_db()
    return None


def build_index(stream: ClickStream, progress: Progress = silent, backbone: str = "") -> None:
    """With the stream's backbone, or with its next one, which then takes over: every detector learns again."""
    from analysis.features.extraction import study_features
    from predictor.concepts.embedding import embed

    version, backbone = images_version(stream.study), backbone or stream.backbone
    features = study_features(stream.study, backbone, progress)
    order = np.argsort(features.image_ids)
    ids, vectors = np.array(features.image_ids)[order], embed(features.vectors, features.spec)[order]
    name = store_tensors(
        stream, image_ids=ids, vectors=vectors.astype(np.float16), varied=ids[varied(vectors, _VARIED)]
    )
    with transaction.atomic():
        current, row = locked(stream), ClickStream.objects.filter(pk=stream.pk)
        if backbone == current.next_backbone:
            row.update(backbone=backbone, next_backbone="")
            forget(stream.concepts.all())
        row.filter(backbone=backbone).update(index_file_name=name, index_version=version)
    stream.refresh_from_db()
    _delete({name, current.index_file_name} - {stream.index_file_name})
    delete_forgotten_detectors(stream)


def build_text_index(stream: ClickStream, progress: Progress = silent) -> None:
    from analysis.features.extraction import study_photos
    from predictor.image_text import photo_vectors

    version, model = images_version(stream.study), stream.text_model
    image_ids, photos = study_photos(stream.study)
    order = np.argsort(image_ids)
    vectors = photo_vectors([photos[at] for at in order], model, settings.FEATURE_CACHE_DIR, progress)
    name = store_tensors(stream, image_ids=np.array(image_ids)[order], vectors=vectors)
    with transaction.atomic():
        current = locked(stream)
        ClickStream.objects.filter(pk=stream.pk, text_model=model).update(text_file_name=name, text_version=version)
    stream.refresh_from_db()
    _delete({name, current.text_file_name} - {stream.text_file_name})


@lru_cache(maxsize=2)
def _text_vectors(file_name: str, index: Index) -> np.ndarray:
    """A new photo is an average one until the text model has read it."""
    tensors = _read(file_name)
    image_ids, vectors = tensors["image_ids"], tensors["vectors"]
    aligned = vectors[np.searchsorted(image_ids, index.image_ids).clip(0, len(image_ids) - 1)].astype(np.float32)
    if (unread := ~np.isin(index.image_ids, image_ids)).any():
        aligned[unread] = vectors.mean(axis=0, dtype=np.float32)
    return aligned


def _read(file_name: str) -> dict[str, np.ndarray]:
    if content_hash(data := storage.read(file_name)) not in file_name:  # damaged, and so as good as lost
        default_storage.delete(file_name)
        raise FileNotFoundError(file_name)
    return safetensors.numpy.load(data)


def store_tensors(stream: ClickStream, **tensors: np.ndarray) -> str:
    """Gives the file's name, which covers its content."""
    data = safetensors.numpy.save(tensors, {"format": "1"})
    storage.store(file_name := f"search/{stream.pk}-{content_hash(data)}.safetensors", data)
    return file_name


def _delete(file_names: set[str]) -> None:
    for name in filter(None, file_names):
        default_storage.delete(name)
