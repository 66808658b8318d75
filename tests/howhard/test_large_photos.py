"""Large photos are worked through in strips, and take turns. `benchmarks.large_photos` measures their memory."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from PIL import Image

import howhard
from howhard.files import memory, photos, strips
from tests.howhard.test_photos import UPRIGHT, distance, on_its_side, png_of_deep_colour, with_profile
from tests.support.datasets import encoded
from tests.support.needs import backbone

pytestmark = pytest.mark.database_free
GLASS = Image.merge("RGBA", [*UPRIGHT.split(), UPRIGHT.getchannel(1)])
KINDS = {
    "turned": on_its_side("PNG"),
    "turned TIFF": on_its_side("TIFF"),
    "profile": with_profile("WEBP"),
    "transparent": encoded(GLASS, "PNG"),
    "transparent palette": encoded(UPRIGHT.quantize(4), "GIF", transparency=1),
    "floats": encoded(Image.fromarray(np.asarray(UPRIGHT)[..., 0] * np.float32(9) - 300), "TIFF"),
    "ten bits": png_of_deep_colour(np.asarray(GLASS).astype(int) * 4),
    "no end marker": encoded(UPRIGHT)[:-2],
}
HOLD = """
import sys
from howhard.files import memory
memory._FOLDER = sys.argv[1]
with memory.one_photo():
    memory.make_room(1 << 30)
    print(flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def own_turns(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_FOLDER", str(tmp_path))


@pytest.mark.parametrize("kind", KINDS)
def test_strips_give_the_pixels_of_the_whole_and_shrinking_keeps_the_measured_size(kind, monkeypatch):
    whole = photos.decode(data := KINDS[kind])
    monkeypatch.setattr(strips, "STRIP_PIXELS", 900)
    monkeypatch.setattr(photos, "SHRUNK_PIXELS", 700)
    assert distance(photos.decode(data), whole) == 0
    small, size, _ = photos.glance(data, at_least=80)
    assert (size, distance(small, whole.reduce(4))) == ((120, 80), 0)


def test_a_huge_photo_waits_for_another_process_until_that_is_killed_and_a_small_one_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "LARGE", 50_000)
    with (
        ThreadPoolExecutor() as pool,
        subprocess.Popen([sys.executable, "-c", HOLD, tmp_path], stdin=-1, stdout=-1) as other,
    ):
        other.stdout.readline()
        huge = pool.submit(photos.measure, KINDS["turned"])
        assert photos.measure(encoded(UPRIGHT.reduce(4), "PNG")) == (30, 20)
        assert not wait([huge], timeout=0.2).done
        other.kill()
        assert huge.result() == (120, 80)


def test_large_photos_share_the_lanes_and_a_damaged_one_frees_its_own(monkeypatch):
    monkeypatch.setattr(memory, "SMALL", 1000)
    monkeypatch.setattr(memory, "_LANES", 2)
    inside, leave = threading.Semaphore(0), threading.Event()

    @memory.one_photo()
    def hold():
        photos.decode(KINDS["turned"])
        inside.release()
        leave.wait()

    with pytest.raises(photos.DamagedPhoto):
        photos.decode(KINDS["turned"][:900])
    with ThreadPoolExecutor(3) as pool:
        held = [pool.submit(hold) for _ in range(3)]
        entered = [inside.acquire(timeout=seconds) for seconds in (60, 60, 0.2)]
        leave.set()
    assert entered == [True, True, False] and not any(each.exception() for each in held)


def test_predict_refuses_a_file_over_the_limit_without_reading_it(tmp_path):
    backbone("facebook/dinov2-small")
    with (tmp_path / "film.jpg").open("wb") as file:
        file.write(encoded(UPRIGHT))
        file.truncate(photos.MAX_BYTES + 1)
    with pytest.warns(UserWarning, match="film.jpg: the file is over the limit of 2 GB"):
        assert howhard.predict(tmp_path / "film.jpg")["score"].isna().all()
