"""kombu's SQLAlchemy transport, which here closes its sessions and makes a damaged file again.

The file holds only nudges. A job whose nudge is lost with it is sent again, as after the loss of Redis.
"""

import logging
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from json import JSONDecodeError
from pathlib import Path
from queue import Empty
from typing import Any

from django.conf import settings
from filelock import FileLock
from kombu.transport import sqlalchemy
from sqlalchemy import Engine, NullPool, create_engine
from sqlalchemy.exc import DatabaseError, IntegrityError

from howhard.files.private import sqlite_files
from howhard.jobs.outages import first_line

logger = logging.getLogger(__name__)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last for a missing table


def _mending(operation: Callable[..., Any]) -> Callable[..., Any]:
    def mended(channel: "Channel", *arguments: Any, **options: Any) -> Any:
        def attempt() -> Any:
            with closing(channel.session):  # kombu leaves a read open, which keeps its connection
                return operation(channel, *arguments, **options)

        try:
            return attempt()
        except (DatabaseError, JSONDecodeError) as error:
            if not _is_damage(error):
                raise
        with FileLock(settings.DATA_DIR / "broker.lock"):
            try:
                return attempt()  # another process may have mended it
            except (DatabaseError, JSONDecodeError) as error:
                if not _is_damage(error):
                    raise
                channel.make_again(error)
        return attempt()

    return mended


def _is_damage(error: Exception) -> bool:
    code = getattr(getattr(error, "orig", None), "sqlite_errorcode", 0)
    return isinstance(error, JSONDecodeError) or code & 0xFF in _DAMAGE


class Channel(sqlalchemy.Channel):
    _new_queue = _mending(sqlalchemy.Channel._new_queue)
    _put = _mending(sqlalchemy.Channel._put)
    _take = _mending(sqlalchemy.Channel._get)
    _size = _mending(sqlalchemy.Channel._size)
    _found_empty: tuple[object, ...] = ()

    def _get_or_create(self, queue: str) -> Any:
        try:
            return super()._get_or_create(queue)
        except IntegrityError:  # in a new file, another process has just made it
            self.session.rollback()
            return super()._get_or_create(queue)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """A query takes milliseconds, so an idle worker makes one only when the file has changed, or once a second."""
        changed_at = None
        with suppress(OSError):
            changed_at = Path(self.connection.client.hostname.partition(":///")[2]).stat().st_mtime_ns
        if (state := (queue, changed_at, int(time.monotonic()))) == self._found_empty:
            raise Empty
        try:
            return self._take(queue)
        except Empty:
            self._found_empty = state
            raise

    @_mending
    def drop_delivered(self) -> None:
        self.session.query(self.message_cls).filter_by(visible=False).delete()
        self.session.commit()

    def make_again(self, cause: Exception) -> None:
        engine, own = self._engine_from_config(), settings.DATA_DIR / "broker.sqlite3"
        if engine.url.database != str(own):  # a file that the user named may hold other things
            raise cause
        logger.warning("%s was damaged or gone (%s), and is made again; no job is lost", own, first_line(cause))
        for path in sqlite_files(own):
            path.unlink(missing_ok=True)
        sqlalchemy.metadata.create_all(engine)

    def _engine_from_config(self) -> Engine:
        """With no pool, whose connections would go on reading a file that has been replaced."""
        client = self.connection.client
        return create_engine(
            client.hostname, poolclass=NullPool, connect_args=client.transport_options.get("connect_args", {})
        )


class Transport(sqlalchemy.Transport):
    Channel = Channel
    polling_interval = 0.1
