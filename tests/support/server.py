"""A real `howhard serve`, in processes of its own."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
PATIENCE_SECONDS = 120
"""For every wait. It is there to end a hang, so no test may depend on its size."""


def wait_until(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def own_environment(data_dir):
    """For a command with an embedded database and broker of its own."""
    inherited = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "CELERY_BROKER_URL")}
    return inherited | {"HOWHARD_DATA_DIR": str(data_dir)}


class Server:
    def __init__(self, process, log):
        self.process, self.log = process, log
        wait_until(lambda: "Ctrl-C" in self.output or process.poll() is not None, 5 * PATIENCE_SECONDS)  # for the demo
        assert process.poll() is None, self.output
        self.url = re.search(r"running at (\S+)/", self.output)[1]

    @property
    def output(self):
        return self.log.read_text()

    def get(self, path):
        with OPENER.open(self.url + path, timeout=PATIENCE_SECONDS) as response:
            return response.read()

    def post(self, path, body, headers):
        headers = {"Content-Type": "application/json", **headers}
        with OPENER.open(
            urllib.request.Request(self.url + path, json.dumps(body).encode(), headers), timeout=PATIENCE_SECONDS
        ) as reply:
            return json.load(reply)


@contextmanager
def serving(folder, environment, *flags, program=(sys.executable, "-P", "-m", "howhard")):
    log = folder / "serve.log"
    with log.open("w") as stream:
        arguments = [*program, "serve", "--port", "0", *flags]
        process = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=stream, stderr=stream)
    try:
        yield Server(process, log)
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait(PATIENCE_SECONDS)
