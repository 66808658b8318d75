"""The wheel with no extra, in an environment of its own outside the checkout, which HOWHARD_TESTS_PLAIN names."""

import io
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from howhard.extras import MODULES
from predictor.backbone_spec import DEFAULT_BACKBONE
from tests.support.datasets import picture
from tests.support.needs import ROOT, backbone, service
from tests.support.server import own_environment, serving

pytestmark = pytest.mark.database_free
PHOTOS = 50


class Shell:
    """A user's terminal in `folder`, with the plain environment activated."""

    def __init__(self, folder):
        self.folder, self.tools = folder, Path(service("HOWHARD_TESTS_PLAIN"), "bin")
        self.variables = own_environment(folder / "data")
        self.variables |= {"PATH": f"{self.tools}:{self.variables['PATH']}", "PYTHONPATH": ""}

    def attempt(self, script):
        command = ["bash", "-ec", script]
        return subprocess.run(command, cwd=self.folder, env=self.variables, capture_output=True, text=True)

    def run(self, script):
        done = self.attempt(script)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def python(self, code):
        (self.folder / "script.py").write_text(code)
        return self.run("python script.py")


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """After the tutorial's commands, as they are printed."""
    shell = Shell(tmp_path_factory.mktemp("plain"))
    for number in range(PHOTOS):
        (folder := shell.folder / "photos" / ("cat", "dog")[number % 2]).mkdir(parents=True, exist_ok=True)
        picture(f"tutorial{number}", clutter=2 + number).save(folder / f"{number}.jpg")
    tutorial = (ROOT / "docs/running-a-study.md").read_text().split("\n## ")[1]
    script = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", tutorial))
    shell.run(re.sub(r"(?m)^howhard serve.*", "", script))  # which never ends; the demo's test serves
    return shell


def test_it_lacks_the_extra_and_does_not_use_the_checkout(shell):
    code = f"import howhard, importlib.util as u; print(howhard.__file__, *filter(u.find_spec, {MODULES}))"
    (source,) = shell.python(code).split()
    assert Path(source).is_relative_to(shell.tools.parent)


def test_the_tutorial_runs(shell):
    for name in ("scores.csv", "predicted.csv"):
        assert pd.read_csv(shell.folder / name)["score"].count() == PHOTOS
    assert "Simulated annotators" in (shell.folder / "report.html").read_text()


def test_predict_makes_no_data_folder_and_uses_the_cpu_beside_a_driver(shell):
    backbone(DEFAULT_BACKBONE)
    printed = shell.run("HOWHARD_DATA_DIR=unused howhard predict photos/cat/0.jpg")
    assert not (shell.folder / "unused").exists()
    with_driver = shell.python(
        "import howhard, predictor.backbones.loading as loading\n"
        "loading._has_cuda_driver = lambda: True\n"
        "print(howhard.predict('photos/cat/0.jpg').score[0])"
    )
    assert float(with_driver) == pytest.approx(pd.read_csv(io.StringIO(printed))["score"][0], abs=1e-4)


def test_inspect_and_split_make_no_data_folder(shell):
    backbone(DEFAULT_BACKBONE)
    shell.run("HOWHARD_DATA_DIR=unused howhard inspect photos/cat --quality fast --out inspected.html")
    shell.run("HOWHARD_DATA_DIR=unused howhard split photos --scores predicted.csv --subsets levels")
    assert "The hardest photos" in (shell.folder / "inspected.html").read_text()
    assert (shell.folder / "levels/hard/cat").is_dir() and not (shell.folder / "unused").exists()


def test_the_default_training_runs(shell):
    backbone(DEFAULT_BACKBONE)
    shell.run("howhard train dry-run --out default-model")
    assert (shell.folder / "default-model").stat().st_size


@pytest.mark.parametrize(
    "arguments",
    [
        "train dry-run --recipe finetuned",
        "compare dry-run",
        "experiment curriculum dry-run --quick --backbone builtin/edges",
        "predict photos --device cuda",
    ],
)
def test_a_command_that_needs_the_extra_says_so_in_one_line(shell, arguments):
    done = shell.attempt(f"howhard {arguments}")
    assert (done.returncode, done.stdout) == (1, "")
    assert re.search(r"(?m)^howhard: .* needs \w+, .*pip install '\.\[full\]'.*\n\Z", done.stderr), done.stderr
    assert "Traceback" not in done.stderr


def test_python_has_all_but_the_sampler_and_a_worker_can_help_with_features(shell):
    said = shell.python(
        "import howhard, predictor.rebuilding\n"
        "howhard.score, howhard.OnlineSVM().fit([[0.0], [1.0]], [0, 1])\n"
        "try: howhard.CurriculumSampler\n"
        "except howhard.HowhardError as error: print(error)"
    )
    assert said.startswith("CurriculumSampler needs torch")


CRAWL = """
import os, re, django
os.environ["DJANGO_SETTINGS_MODULE"] = "howhard.settings"
django.setup()
from django.contrib.auth import get_user_model
from django.test import Client
from django.urls import resolve

client = Client(SERVER_NAME="127.0.0.1")
client.force_login(get_user_model().objects.create_superuser("admin"))
waiting, seen = ["/"], set()
for path in waiting:
    study = re.match(r"/studies/([^/]+)/", path)
    if (page := (resolve(path).url_name, study and study[1])) not in seen:
        seen.add(page)
        response = client.get(path)
        print(page[0], response.status_code)
        if response["Content-Type"].startswith("text/html") and not response.streaming:
            waiting += re.findall(r'<a [^>]*href="(/(?!admin|static)[^"?#]*)', response.text)
"""


def test_the_demo_serves_and_every_linked_page_opens(shell):
    with serving(shell.folder, shell.variables, "--demo", program=[shell.tools / "howhard"]) as server:
        assert b"I agree to take part" in server.get(re.search(r"/s/demo/\w+/", server.output)[0])
    assert "Traceback" not in server.output
    pages = [line.split() for line in shell.python(CRAWL).splitlines()]
    assert not [page for page in pages if page[1] not in ("200", "302")]
    dashboards = {"scores", "gallery", "agreement", "properties", "classes", "predictor", "comparison", "experiments"}
    assert {name for name, _ in pages} >= dashboards | {"image", "baselines"}
