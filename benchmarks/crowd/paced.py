"""A crowd at a person's pace, on a study that was imported just now."""

import asyncio
import time

import numpy as np

from benchmarks.crowd.audit import audit_answers
from benchmarks.crowd.client import Traffic
from benchmarks.crowd.people import Crowd
from benchmarks.crowd.services import Site
from benchmarks.crowd.study import PAPERS_IMAGES, VOC_SIZE, open_study

PACE_SECONDS = 3


def measure(site: Site, seconds: float) -> None:
    """They arrive in the first half of the time. Each picture's copy for the screen is made on its first request."""
    study, seats = open_study("paced", PAPERS_IMAGES, VOC_SIZE), seats_for(site)
    with site.serving():
        crowd = Crowd(site.port, study, PACE_SECONDS, stops_at=time.monotonic() + seconds)
        asyncio.run(crowd.run(seats, within_seconds=seconds / 2))
    print(f"{seats} simulated people at once, {len(crowd.visits)} in all; {crowd.answers:,} answers in {seconds:.0f} s")
    print_waits(crowd.traffic)
    audit_answers(study, crowd)


def seats_for(site: Site) -> int:
    return site.people or (300 if site.postgres else 100)


def print_waits(traffic: Traffic) -> None:
    print("\n| request | count | median, ms | p99, ms | longest, ms |\n" + "|---" * 5 + "|")
    everything = [each for seconds in traffic.seconds.values() for each in seconds]
    for kind, seconds in (*traffic.seconds.items(), ("all", everything)):
        waits = " | ".join(f"{1000 * wait:.0f}" for wait in np.percentile(seconds, [50, 99, 100]))
        print(f"| {kind} | {len(seconds):,} | {waits} |")
    print(f"\nerrors: {dict(traffic.errors) or 'none'}")
