from functools import partial
from typing import Any

from howhard import __version__
from howhard.errors import HowhardError
from howhard.jobs.models import Queue
from howhard.jobs.registry import job_task
from howhard.progress import Progress


@job_task("extract_shard", Queue.MODEL)
def extract_shard(
    progress: Progress, pack: str, photos: list[str], kind: str, settings: dict[str, Any], release: str
) -> None:
    """Help with another job's features. `photos` are content hashes."""
    from analysis.features.packs import make_pack
    from annotation.photos import read_original
    from predictor.rebuilding import rebuild

    if release != __version__:
        raise HowhardError(f"this worker runs howhard {__version__}, and the features are for {release}")
    sources = {photo: partial(read_original, photo) for photo in photos}
    make_pack(pack, sources, rebuild(kind, settings), lambda done: progress("Extracting features", done, len(photos)))
