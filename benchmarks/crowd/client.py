"""As little HTTP as will do, because the client shares the cores with the server."""

import asyncio
import json
import random
import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

TIMEOUT_SECONDS = 30  # as the page's
_LENGTH = re.compile(rb"(?i)\r\ncontent-length: (\d+)")


@dataclass
class Traffic:
    """What all the clients met."""

    seconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """By the kind of request, each one's time until its answer, with any repeats."""
    errors: Counter[str] = field(default_factory=Counter)


class Refused(Exception):
    """A 4xx, which trying again cannot help."""


class Client:
    """One kept-alive connection. Like the page, it sends a request again until the server answers it."""

    def __init__(self, port: int, traffic: Traffic) -> None:
        self.port, self.traffic = port, traffic
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def get(self, kind: str, path: str, authorization: str = "") -> bytes:
        head = f"Authorization: {authorization}\r\n" if authorization else ""
        return await self._until_answered(kind, f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{head}\r\n")

    async def post(self, kind: str, path: str, body: object, authorization: str = "") -> Any:
        text = json.dumps(body)
        head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
        head += f"Authorization: {authorization}\r\n" if authorization else ""
        return json.loads(await self._until_answered(kind, f"{head}Content-Length: {len(text)}\r\n\r\n{text}"))

    def close(self) -> None:
        if self.streams:
            self.streams[1].close()
        self.streams = None

    async def _until_answered(self, kind: str, request: str) -> bytes:
        started, pause = time.perf_counter(), 0.25
        while True:
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    status, body = await self._send(request.encode())
            except (OSError, asyncio.IncompleteReadError) as error:
                self.close()
                self.traffic.errors[f"{kind}: {type(error).__name__}"] += 1
            else:
                if status < 300:
                    self.traffic.seconds[kind].append(time.perf_counter() - started)
                    return body
                if status < 500 and status != 429:
                    raise Refused(f"{kind}: {status} {body[:200].decode()}")
                self.traffic.errors[f"{kind}: {status}"] += 1
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, 5)

    async def _send(self, request: bytes) -> tuple[int, bytes]:
        if self.streams is None or self.streams[0].at_eof():
            self.close()
            self.streams = await asyncio.open_connection("127.0.0.1", self.port, limit=1 << 20)
        reader, writer = self.streams
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        length = _LENGTH.search(head)
        body = await reader.readexactly(int(length[1])) if length else b""
        if not length or b"Connection: close" in head:
            self.close()
        return int(head[9:12]), body
