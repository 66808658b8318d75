"""What `make` installs, and where it refuses to. A stand-in for pip records its calls, so nothing is downloaded."""

import os
import shutil
import subprocess
import sys

import pytest

from check_platform import installable
from tests.support.needs import ROOT, program

pytestmark = pytest.mark.database_free


@pytest.mark.parametrize(
    ("python", "system", "machine", "release", "outcome"),
    [
        ((3, 11), "Linux", "x86_64", (2, 28), ".[full]"),
        ((3, 14), "Linux", "aarch64", (2, 36), ".[full]"),
        ((3, 13), "Darwin", "arm64", (13, 0), ".[full]"),
        ((3, 14), "Darwin", "arm64", (14, 0), ".[full]"),
        ((3, 13), "Darwin", "x86_64", (13, 7, 1), "."),
        ((3, 10), "Linux", "x86_64", (2, 36), "needs Python 3.11 to 3.14"),
        ((3, 15), "Linux", "x86_64", (2, 36), "needs Python 3.11 to 3.14"),
        ((3, 14), "Darwin", "arm64", (13, 7), "needs Python 3.11 to 3.13"),
        ((3, 14), "Darwin", "x86_64", (15, 0), "needs Python 3.11 to 3.13"),
        ((3, 12), "Darwin", "arm64", (12, 7), "needs macOS 13"),
        ((3, 12), "Linux", "x86_64", (2, 17), "glibc 2.28"),
        ((3, 12), "Windows", "AMD64", (), "WSL"),
    ],
)
def test_where_it_can_be_installed(python, system, machine, release, outcome):
    if outcome.startswith("."):
        assert installable(python, system, machine, release) == outcome
    else:
        with pytest.raises(SystemExit, match=outcome):
            installable(python, system, machine, release)


def make(folder, target, card=False, reachable=True):
    """What it printed, and pip's calls."""
    for name in ("Makefile", "pyproject.toml", "check_platform.py"):
        shutil.copy(ROOT / name, folder)
    (tools := folder / ".venv/bin").mkdir(parents=True)
    (tools / "python").symlink_to(sys.executable)
    scripts = {
        "pip": f'echo "$@" >> calls; case "$*" in *--index-url*) exit {int(not reachable)};; esac',
        "nvidia-smi": f"exit {int(not card)}",
        "uname": "echo Linux",
    }
    for name, script in scripts.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    variables = {"PATH": f"{tools}:{os.environ['PATH']}"}
    printed = subprocess.check_output([program("make"), target], cwd=folder, env=variables, text=True)
    return printed, (folder / "calls").read_text().splitlines()


@pytest.mark.parametrize("reachable", [True, False])
def test_without_a_card_the_cpu_build_is_tried_once_before_everything_is_installed(tmp_path, reachable):
    printed, (first, second) = make(tmp_path, ".venv/installed", reachable=reachable)
    assert "--retries 0" in first and first.endswith("/whl/cpu torch torchvision")
    assert second.endswith("--editable .[full]")
    assert ("cannot be reached" in printed) == (not reachable)


@pytest.mark.parametrize(("target", "card"), [(".venv/installed", True), (".venv/installed-test,lint", False)])
def test_with_a_card_and_for_the_tests_only_the_usual_index_is_asked(tmp_path, target, card):
    _, (only,) = make(tmp_path, target, card=card)
    assert "--editable .[full" in only and "--index-url" not in only
