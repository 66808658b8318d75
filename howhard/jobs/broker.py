"""Reaching the broker, and looking after the embedded one."""

from collections.abc import Iterator
from contextlib import contextmanager

from kombu import Connection

from howhard.celery import app
from howhard.jobs.models import Queue


@contextmanager
def connected_broker() -> Iterator[Connection]:
    """A connection to the broker. It fails at once where Celery would wait."""
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        yield broker


def broker_answers() -> bool:
    try:
        with connected_broker() as broker:
            broker.default_channel.queue_declare(Queue.QUICK.value)
    except Exception:  # each transport raises its own kinds
        return False
    return True


def prepare_embedded_broker() -> None:
    """Makes the embedded broker's tables, which workers that start together would race to make."""
    with app.connection_for_write() as broker:
        if broker.transport.driver_type == "sql":
            for queue in Queue.values:
                broker.default_channel.queue_declare(queue)


def drop_delivered_messages() -> None:
    """Deletes delivered messages. The embedded broker only hides them, so its file would grow for ever."""
    with app.connection_for_write() as broker:
        if broker.transport.driver_type == "sql":
            broker.default_channel.drop_delivered()
