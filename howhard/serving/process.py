"""One web process. waitress reads requests and sends replies in an event loop, so a stalled client holds no thread."""

import copy
import json
import os
import resource
import shutil
import socket
import tempfile
import time
from typing import Any

from django.conf import settings
from gunicorn.workers.base import Worker
from waitress import wasyncore
from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import TcpWSGIServer, UnixWSGIServer
from waitress.task import ErrorTask, WSGITask
from waitress.utilities import RequestEntityTooLarge

from howhard.serving.health import LOW_DISK_BYTES
from howhard.serving.lanes import Lanes
from howhard.serving.polling import Poller

OPEN_FILES = 10_000
IDLE_SECONDS = 75  # longer than a person's pause between answers, and than most proxies keep a connection
SMALL_BODY_BYTES = 16 << 20
COPIES_OF_AN_UPLOAD = 3  # as it came, as Django parsed it, and in storage


class Request(HTTPRequestParser):
    """A body is on disk before any view can refuse it, so its limit is set as soon as the headers have come."""

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.is_upload:
            room = shutil.disk_usage(settings.TEMP_DIR).free // COPIES_OF_AN_UPLOAD
            self.adj: Adjustments = copy.copy(self.adj)
            self.adj.max_request_body_size = max(room, SMALL_BODY_BYTES)
        if self.content_length >= self.adj.max_request_body_size:
            self.expect_continue = False

    def received(self, data: bytes) -> int:
        is_large = self.body_bytes_received > SMALL_BODY_BYTES
        if is_large and shutil.disk_usage(settings.TEMP_DIR).free < 2 * LOW_DISK_BYTES:  # several came at once
            self.adj.max_request_body_size = self.body_bytes_received
        self.arrived_at = time.monotonic()
        return super().received(data)

    @property
    def is_upload(self) -> bool:
        return self.headers.get("CONTENT_TYPE", "").lower().startswith("multipart/")


class Refusal(ErrorTask):
    """In JSON, as the API's other refusals are."""

    def execute(self) -> None:
        error, megabytes = self.request.error, self.request.adj.max_request_body_size >> 20
        if not isinstance(error, RequestEntityTooLarge):
            detail = f"{error.reason}: {error.body}"
        elif self.request.is_upload:
            detail = f"The server's disk has room for an upload of {megabytes:,} MB, and this one is larger."
        else:
            detail = f"The request is over the limit of {megabytes} MB."
        body = json.dumps({"detail": detail}).encode()
        self.status, self.content_length = f"{error.code} {error.reason}", len(body)
        self.response_headers.append(("Content-Type", "application/json"))
        self.set_close_on_finish()
        self.write(body)


class Reply(WSGITask):
    content_length: int | None

    def get_environment(self) -> dict[str, Any]:
        environment = super().get_environment()
        environment["howhard.arrived_at"] = self.request.arrived_at
        if self.request.command == "HEAD":
            environment.pop("wsgi.file_wrapper", None)  # which would go past `write`
        return environment

    def write(self, data: bytes) -> None:
        """Django leaves it to the server to send no body for HEAD, and waitress leaves it to Django."""
        if self.request.command == "HEAD":
            self.content_length, data = self.content_length or 0, b""  # or an empty body would be sent in chunks
        super().write(data)


class Channel(HTTPChannel):
    parser_class, task_class, error_task_class = Request, Reply, Refusal


class WaitressWorker(Worker):
    def run(self) -> None:
        tempfile.tempdir = str(settings.TEMP_DIR)  # where waitress keeps large requests and replies
        adjustments = Adjustments(
            backlog=self.cfg.backlog,
            connection_limit=_allow_open_files() // 2,  # each may have a file too
            channel_timeout=IDLE_SECONDS,
            channel_request_lookahead=1,  # to notice a client that gave up while its request waited
            max_request_body_size=SMALL_BODY_BYTES,
            max_request_header_size=64 << 10,
            recv_bytes=256 << 10,
            inbuf_overflow=128 << 10,
            outbuf_overflow=8 << 20,  # a photo is sent from memory, and so on a full disk too
            outbuf_high_watermark=1 << 50,  # or a download that stalls would hold its thread
            clear_untrusted_proxy_headers=False,  # see accounts.addresses
            ident="howhard",
        )
        connections: dict[int, wasyncore.dispatcher] = {}
        lanes, servers = Lanes(), []
        for listener in (each.sock for each in self.sockets):
            kind = UnixWSGIServer if listener.family == socket.AF_UNIX else TcpWSGIServer
            about = (listener.family, listener.type, listener.proto, listener.getsockname())
            server = kind(
                self.wsgi,
                connections,
                _sock=listener,
                dispatcher=lanes,
                adj=adjustments,
                sockinfo=about,
                bind_socket=False,
            )
            server.channel_class = Channel
            servers.append(server)
        poller = Poller(connections)
        while self.alive and self.ppid == os.getppid():
            self.notify()
            poller.look_at_all()
            until = time.monotonic() + 1
            while self.alive and (left := until - time.monotonic()) > 0:
                poller.handle_events(left)
        for server in servers:
            server.accepting = False
        # Requests under way are answered, until gunicorn's graceful timeout kills this process.
        while any(each.requests or each.writable() for server in servers for each in server.active_channels.values()):
            poller.handle_events(0.1)


def _allow_open_files() -> int:
    """The usual soft limit, 1,024 or 256, is less than a crowd's connections."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(max(soft, OPEN_FILES), hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted
