"""The same trial in jsPsych, installed from npm into a scratch folder and served from there."""

import json
import queue
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.timing.processes import RigError, output_of

PACKAGES = {
    "jspsych": "8.3.0",
    "@jspsych/plugin-image-keyboard-response": "2.2.0",
    "@jspsych/plugin-html-keyboard-response": "2.2.0",
    "@jspsych/plugin-preload": "2.1.0",
}


@dataclass(frozen=True)
class JsPsych:
    port: int
    posted: queue.Queue[list[float]]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"

    def next_block(self) -> list[float]:
        try:
            return self.posted.get(timeout=10)
        except queue.Empty:
            raise RigError("the jsPsych page sent no times") from None


@contextmanager
def serve_jspsych(folder: Path, photos: list[Path]) -> Iterator[JsPsych]:
    folder.mkdir()
    pinned = [f"{name}@{version}" for name, version in PACKAGES.items()]
    output_of(["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", *pinned])
    shutil.copy(Path(__file__).with_name("jspsych.html"), folder / "index.html")
    for photo in photos:
        shutil.copy(photo, folder)
    (folder / "photos.json").write_text(json.dumps([photo.name for photo in photos]))
    posted: queue.Queue[list[float]] = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self) -> None:
            if self.path != "/times":
                self.send_error(404)
                return
            posted.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def end_headers(self) -> None:
            # Isolated as howhard's page is, so that both get the browser's finest timers.
            self.send_header("Cross-Origin-Opener-Policy", "same-origin")
            self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
            super().end_headers()

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(folder))) as server:
        # A long poll, so that this thread seldom takes the interpreter from the pixel watcher.
        threading.Thread(target=server.serve_forever, args=(2,), daemon=True).start()
        try:
            yield JsPsych(server.server_port, posted)
        finally:
            server.shutdown()
