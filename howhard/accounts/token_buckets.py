"""Counting requests in the database, which is all that web processes share.

A token bucket of n requests in a period can be spent at once, and fills up again evenly. It is kept as one number, the
time at which it will be full (the generic cell rate algorithm), so one statement both checks and spends it.
"""

import time
from dataclasses import dataclass

from django.db import connection
from django.db.models import F

from howhard.accounts.models import TokenBucket

MICROSECONDS = 1_000_000
CLOCK_SKEW = 60 * MICROSECONDS
"""Between machines. A bucket that is overdrawn by more was spent before the clock was set back, and counts as full."""
_TABLE = TokenBucket._meta.db_table
_SPEND = f"""
    INSERT INTO {_TABLE} ("key", full_at) VALUES (%(key)s, %(now)s + %(cost)s)
    ON CONFLICT ("key") DO UPDATE
    SET full_at = CASE WHEN {_TABLE}.full_at BETWEEN %(now)s AND %(latest)s THEN {_TABLE}.full_at ELSE %(now)s END
        + %(cost)s
    WHERE {_TABLE}.full_at <= %(latest)s OR {_TABLE}.full_at > %(latest)s + %(cost)s + {CLOCK_SKEW}
"""


def now() -> int:
    return time.time_ns() // 1000


@dataclass(frozen=True)
class Charge:
    """One request, against the bucket of `requests` in `seconds` that `key` names."""

    key: str
    requests: int
    seconds: int

    @property
    def cost(self) -> int:
        return self.seconds * MICROSECONDS // self.requests

    def spend(self) -> float:
        """Takes a token and returns 0, or for an empty bucket returns the seconds until there is one."""
        latest = (moment := now()) + self.cost * (self.requests - 1)
        with connection.cursor() as cursor:
            cursor.execute(_SPEND, {"key": self.key, "now": moment, "cost": self.cost, "latest": latest})
            if cursor.rowcount:
                return 0
        full_at = TokenBucket.objects.filter(key=self.key).values_list("full_at", flat=True).first() or 0
        return max(full_at - latest, 1) / MICROSECONDS

    def refund(self) -> None:
        TokenBucket.objects.filter(key=self.key).update(full_at=F("full_at") - self.cost)


def delete_full_buckets() -> None:
    TokenBucket.objects.filter(full_at__lt=now()).delete()
