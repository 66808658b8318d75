"""A damaged cache never gives a wrong figure or a traceback."""

import hashlib
import io
import json
import random
import sqlite3
import threading
from contextlib import closing
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import numpy as np
import pytest

from howhard.errors import HowhardError
from howhard.progress import silent
from predictor.backbone_spec import BackboneSpec
from predictor.backbones.loading import load_backbone
from predictor.feature_cache import cached_rows
from predictor.finetuning.pixels import cached_squares
from predictor.learning import Photo
from predictor.weights import weights_folder
from tests.support.cluttered import cluttered_photos

pytestmark = pytest.mark.database_free
FILES = {"config.json": b'{"model_type": "dinov2"}', "model.safetensors": bytes(range(256)) * 40}
FEATURES = np.random.default_rng(0).random((30, 3000)).astype(np.float16)
DAMAGES = {
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: data[:10] + bytes(8) + data[18:],
    "empty": lambda data: b"",
}


class Hub(BaseHTTPRequestHandler):
    """As much of Hugging Face as a download asks for."""

    def do_GET(self):
        name, etag = self.path.partition("?")[0].rpartition("/")[2], ""
        if body := FILES.get(name):
            small = hashlib.sha1(b"blob %d\0%b" % (len(body), body))
            etag = (small if name == "config.json" else hashlib.sha256(body)).hexdigest()
        elif "/tree/" in self.path:
            body = json.dumps([{"type": "file", "path": n, "size": len(FILES[n]), "oid": "b" * 40} for n in FILES])
        else:
            body = json.dumps({"id": "tests/net", "sha": "a" * 40, "siblings": [{"rfilename": n} for n in FILES]})
        self.send_response(200)
        for header in {"ETag": etag, "X-Repo-Commit": "a" * 40, "Content-Length": len(body)}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body if etag else body.encode())

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        here = {"endpoint": f"http://127.0.0.1:{server.server_port}", "cache_dir": tmp_path}
        monkeypatch.setattr(huggingface_hub, "snapshot_download", partial(huggingface_hub.snapshot_download, **here))
        yield
        server.shutdown()


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_download_is_fetched_again_or_named(hub, monkeypatch, name):
    file = weights_folder(spec := BackboneSpec("tests/net")) / name
    for damage in DAMAGES.values():
        file.write_bytes(damage(FILES[name]))
        with monkeypatch.context() as patch, pytest.raises(HowhardError, match=f"{name}: the file is damaged"):
            patch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
            weights_folder(spec)
        assert (weights_folder(spec) / name).read_bytes() == FILES[name]


def test_a_backbone_folder_that_is_cut_short_is_named(tmp_path):
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(HowhardError, match="safetensors: the file is damaged"):
        load_backbone(BackboneSpec(str(tmp_path)), "cpu")


def computed_through(folder, progress=silent):
    """How many rows the cache lacked. All must come out right."""
    computed = []

    def compute(rows):
        for row in rows:
            computed.append(row)
            yield FEATURES[row]

    photos = [Photo(str(row), f"hash{row}", row) for row in range(len(FEATURES))]
    np.testing.assert_array_equal(cached_rows("a", photos, compute, folder, "", progress), FEATURES)
    return len(computed)


def test_a_feature_cache_is_mended_wherever_it_is_damaged(tmp_path):
    computed_through(tmp_path)
    whole = (file := tmp_path / "a.sqlite3").read_bytes()
    places = [*range(0, 110, 9), *range(3750, 4096, 11), *range(4096, len(whole) - 8, 4093)]
    damaged = [whole[:at] + random.randbytes(8) + whole[at + 8 :] for at in places]
    damaged += [whole[:at] + bytes(4096) + whole[at + 4096 :] for at in range(0, 40960, 4096)]
    counts = set()
    for data in [*damaged, *(damage(whole) for damage in DAMAGES.values())]:
        file.write_bytes(data)
        counts.add(computed_through(tmp_path))
    assert {1, len(FEATURES)} <= counts, "one damaged array costs only itself"
    assert computed_through(tmp_path) == 0


def test_features_that_are_lost_while_they_are_read_are_made_again(tmp_path):
    def lose(step, done, total):
        if done == 20:
            with closing(sqlite3.connect(tmp_path / "a.sqlite3", isolation_level=None)) as database:
                database.execute("DELETE FROM arrays")

    computed_through(tmp_path)
    assert computed_through(tmp_path, lose) == 10


def test_features_from_before_checksums_are_kept(tmp_path):
    computed_through(tmp_path)
    np.save(bare := io.BytesIO(), FEATURES[3])
    with closing(sqlite3.connect(tmp_path / "a.sqlite3", isolation_level=None)) as database:
        database.execute("UPDATE arrays SET npy = ? WHERE photo = 'hash3'", [bare.getvalue()])
    assert computed_through(tmp_path) == 0


def zero_the_end(file):
    file.write_bytes((whole := file.read_bytes())[:-40] + bytes(20) + whole[-20:])


def test_damaged_decoded_photos_are_decoded_again(tmp_path):
    photos = cluttered_photos(2)
    squares = np.array(cached_squares(photos, 16, tmp_path, silent))
    cached_squares(photos, 16, tmp_path, pytest.fail)
    zero_the_end(next(tmp_path.iterdir()))
    np.testing.assert_array_equal(cached_squares(photos, 16, tmp_path, silent), squares)


def test_a_damaged_checkpoint_is_not_resumed(tmp_path):
    import torch

    from predictor.finetuning.checkpoints import Checkpoint

    Checkpoint(3, [0.1], {"b": torch.ones(99), "a": torch.ones(9, dtype=torch.int64)}).save(file := tmp_path / "run")
    assert Checkpoint.load(file).step == 3
    zero_the_end(file)
    assert Checkpoint.load(file) is None
