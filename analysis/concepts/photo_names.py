"""Finding the photo that a site means by an id, a file's name, a path or a URL."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import parse_qsl, unquote, urlencode

from annotation.datasets.layout import as_id, endings
from annotation.models import Study
from howhard.bulk import batches

_URL = re.compile(r"(?:\w+:)?//[^/?#]*|/|[^?#]*\.\w{3,4}(?=[?#])|[^?#]*\?\w+=")
_NAMING = re.compile(r"url|src|file(name)?|((image|img|photo|asset)_?)?id|image|img|photo", re.IGNORECASE)


class PhotoNames:
    """Among those of a study that have a file."""

    def __init__(self, study: Study, wanted: Iterable[str] | None = None) -> None:
        """With `wanted`, it finds only those, and need not read every name."""
        self.photos = study.images.with_file().values_list("name", "pk")
        if wanted is None:
            self.known = dict(self.photos.all())
            return
        self.known = {}
        for batch in batches({ending for given in wanted for form in _forms(given) for ending in endings(form)}):
            self.known.update(self.photos.filter(name__in=batch))

    def candidates(self, given: str) -> list[int]:
        """The photo with whose id it ends, or else all whose ids end with it."""
        if given in self.known:
            return [self.known[given]]
        forms = _forms(given)
        found = (self.known[ending] for form in forms for ending in endings(form) if ending in self.known)
        if pk := next(found, None):
            return [pk]
        return next(filter(None, map(self._ending_with.get, forms)), [])

    def find(self, given: str) -> int | None:
        found = self.candidates(given)
        return found[0] if len(found) == 1 else None

    @cached_property
    def _ending_with(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for name, pk in self.photos.filter(name__contains="/"):
            for ending in endings(name)[1:]:
                found[ending].append(pk)
        return found


def without_parameters(given: str) -> str:
    """A URL without its size, signature and the like, which may differ each time that a log is written out."""
    path, naming = _url_parts(given)
    return f"{path}?{urlencode(naming)}" if naming else path


def _url_parts(given: str) -> tuple[str, list[tuple[str, str]]]:
    """What comes before the query string, and the parameters that may name a photo."""
    if not _URL.match(given):
        return given, []
    path, _, parameters = given.partition("#")[0].partition("?")
    return path, [(name, value) for name, value in parse_qsl(parameters) if _NAMING.fullmatch(name)]


def _forms(given: str) -> list[str]:
    path, naming = _url_parts(given)
    texts = [given, path, unquote(path), *(_url_parts(value)[0] for _, value in naming)]
    ids = [as_id(text.replace("\\", "/").rstrip("/").removeprefix("./")) for text in texts]
    return list(dict.fromkeys([given, *ids, ids[0].replace("\N{NO-BREAK SPACE}", " ")]))
