"""The web server: gunicorn loads howhard once, and forks and watches the processes that serve it."""

import gc
import socket
from typing import Any

from django.db import connections
from gunicorn.app.base import BaseApplication

from howhard.errors import HowhardError


def listen(host: str, port: int) -> socket.socket:
    """The supervisor holds the socket, so requests wait instead of failing while the server restarts."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (")[0]
        raise HowhardError(f"cannot listen on {host} port {port}: {cause}; choose another --host or --port") from error


class WebServer(BaseApplication):
    def __init__(self, bind: str, processes: int) -> None:
        self.options = {
            "bind": bind,
            "workers": processes,
            "worker_class": "howhard.serving.process.WaitressWorker",
            "graceful_timeout": 3,
            "loglevel": "warning",
            "preload_app": True,
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from django.urls import get_resolver

        from howhard.wsgi import application

        get_resolver().url_patterns  # noqa: B018 - loaded once, before the fork, not by each first request
        connections.close_all()
        gc.freeze()  # or each full collection would stop all threads to walk the libraries' objects
        return application
