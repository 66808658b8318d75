"""waitress's own loop asks every connection for its state at every event, which is slow for a crowd."""

import select

from waitress import wasyncore
from waitress.channel import HTTPChannel


class Poller:
    """Passes over the idle ones: only their own next event changes them, or a time-out, for which see `look_at_all`."""

    def __init__(self, connections: dict[int, wasyncore.dispatcher]) -> None:
        self.connections, self.poller = connections, select.poll()
        self.idle: set[int] = set()

    def look_at_all(self) -> None:
        self.idle.clear()

    def handle_events(self, seconds: float) -> None:
        for number in self.connections.keys() - self.idle:
            each = self.connections[number]
            has_no_thread = isinstance(each, HTTPChannel) and not each.requests  # first, or one might end unseen
            wanted = select.POLLIN * bool(each.readable()) | select.POLLOUT * bool(each.writable())
            self.poller.register(number, wanted)
            if has_no_thread and wanted == select.POLLIN:
                self.idle.add(number)
        for number, events in self.poller.poll(1000 * seconds):
            self.idle.discard(number)
            if number in self.connections:
                wasyncore.readwrite(self.connections[number], events)
            if number not in self.connections:
                self.poller.unregister(number)
