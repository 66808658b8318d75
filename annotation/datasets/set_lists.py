"""Files such as train.txt, which list the images of a split."""

from collections.abc import Callable, Mapping

from annotation.datasets.layout import as_id, endings, image_set_named, image_set_of, name_of
from annotation.datasets.listings import as_path
from annotation.datasets.records import Dataset, Loss
from annotation.datasets.tree import Tree
from howhard.files.text import UnreadableFile, read_text

MAX_BYTES = 200 << 20


def listed_image_sets(
    dataset: Dataset, tree: Tree, files: list[str], declared: Mapping[str, str] | None = None
) -> Callable[[str], str]:
    """A photo's set: by its path in a list among `files`, by its folder, or by its name in a list.

    It is empty where they say nothing or two things. `declared` has the sets of the lists and folders in a data.yaml.
    """
    places = {as_path(place): name for place, name in (declared or {}).items()}
    sets = {}
    for file in files:
        said = (name for place, name in places.items() if place in endings(file) or file in endings(place))
        if name := next(said, "") or image_set_named(name_of(file).rpartition(".")[0]):
            sets[file] = name
    whole: dict[str, str] = {}
    by_ending: dict[str, str] = {}
    for file in sorted(sets, key=lambda file: sets[file] != "trainval"):  # the narrower sets come later, and win
        try:
            for line in read_text(tree.where(file), MAX_BYTES).splitlines():
                _note(whole, path := as_id(as_path(line.strip())), sets[file])
                for ending in endings(path):
                    _note(by_ending, ending, sets[file])
        except UnreadableFile as error:
            dataset.pass_over(Loss.LABEL_FILE, str(error))

    def image_set(photo: str) -> str:
        *paths, name = endings(as_id(photo))
        by_path = (by_ending.get(paths[0]) or next(filter(None, map(whole.get, paths)), "")) if paths else ""
        by_folder = (found for place, found in places.items() if f"/{place}/" in f"/{photo}")
        return by_path or image_set_of(photo) or by_ending.get(name) or next(by_folder, "")

    return image_set


def _note(sets: dict[str, str], path: str, name: str) -> None:
    sets[path] = name if sets.get(path, "trainval") in ("trainval", name) else ""
