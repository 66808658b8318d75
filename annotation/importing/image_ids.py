"""Finding the image that a row of a table means."""

from pathlib import PurePosixPath

from annotation.datasets.records import MAX_ID_LENGTH
from annotation.models import Image, Study
from howhard.files.photos import SUFFIXES
from howhard.files.tables import Row


class ImageMatcher:
    """Tables often give a file's name or path where the study has its id, so the extension and folders may differ."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.known = set(study.images.values_list("name", flat=True))
        self.takes_new_ids = not study.images.exclude(labels_hash="").exists()
        self.new: dict[str, None] = {}

    def match(self, row: Row) -> str | None:
        """The image's name in the study, or None where the study has labelled images and this is not one of them."""
        given = row.cells["image"]
        if given in self.known:
            return given
        path = PurePosixPath(given.replace("\\", "/"))
        if not path.name or len(given) > MAX_ID_LENGTH:
            raise row.error(f"the image's id is empty or longer than {MAX_ID_LENGTH} characters")
        if path.suffix.lower() in SUFFIXES:
            path = path.with_suffix("")
        if self.takes_new_ids:
            if str(path) not in self.known:
                self.new[str(path)] = None
            return str(path)
        endings = ("/".join(path.parts[start:]) for start in range(len(path.parts)))
        return next((ending for ending in endings if ending in self.known), None)

    def create_new_images(self) -> None:
        Image.objects.bulk_create((Image(study=self.study, name=name) for name in self.new), batch_size=2000)

    def no_match_message(self, given: str) -> str:
        return (
            f"no image of the file is in the study: it has ids such as {min(self.known)!r}, and this row has {given!r}"
        )
