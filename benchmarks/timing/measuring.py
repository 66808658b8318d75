"""Runs the blocks in turn, and pairs each true time with the time that the tool recorded."""

import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing.browsers import chromium_page, firefox_page
from benchmarks.timing.jspsych import JsPsych, serve_jspsych
from benchmarks.timing.keyboard import Keyboard
from benchmarks.timing.participant import Participant, Truth
from benchmarks.timing.photos import make_photos
from benchmarks.timing.processes import RigError
from benchmarks.timing.product import Product, serve_product
from benchmarks.timing.screen import virtual_screen

HOWHARD, FALLBACK, JSPSYCH, CANVAS = "howhard", "howhard fallback", "jsPsych", "jsPsych canvas"
CONDITIONS = {
    "idle": (HOWHARD, JSPSYCH, FALLBACK),
    "throttled": (HOWHARD, JSPSYCH, FALLBACK),
    "firefox": (HOWHARD, JSPSYCH, CANVAS),
}
SLOWDOWN = 4


@dataclass(frozen=True)
class Block:
    condition: str
    tool: str
    round: int

    @property
    def is_howhard(self) -> bool:
        return self.tool in (HOWHARD, FALLBACK)


@dataclass(frozen=True)
class Trial:
    block: Block
    truth: Truth
    recorded_ms: float
    onset_method: str

    @property
    def error_ms(self) -> float:
        return self.recorded_ms - self.truth.rt_ms


def schedule(conditions: Sequence[str], rounds: int) -> list[Block]:
    """Every other round runs backwards, so that a drift in the machine's load favours no tool."""
    cells = [(condition, tool) for condition in conditions for tool in CONDITIONS[condition]]
    return [Block(*cell, round) for round in range(rounds) for cell in (cells[::-1] if round % 2 else cells)]


def measure(blocks: Sequence[Block], block_trials: int, scratch: Path) -> list[Trial]:
    photos = make_photos(scratch / "photos", block_trials + 20)
    trials: list[Trial] = []
    to_export: list[tuple[Block, list[Truth]]] = []
    with ExitStack() as stack:
        product = stack.enter_context(serve_product(scratch / "data", scratch / "photos", block_trials))
        jspsych = stack.enter_context(serve_jspsych(scratch / "jspsych", photos[:block_trials]))
        screen = stack.enter_context(virtual_screen(scratch))
        participant = Participant(screen, stack.enter_context(closing(Keyboard(screen.name))))
        for number, block in enumerate(blocks, 1):
            print(f"Block {number} of {len(blocks)}: {block.tool}, {block.condition}", file=sys.stderr)
            with _open_page(block, screen.name, product, jspsych):
                participant.sit_down(4 if block.condition == "firefox" else 0.7, asks_consent=block.is_howhard)
                truths = [participant.do_trial() for _ in range(block_trials)]
                if block.is_howhard:
                    time.sleep(0.7)  # for the last answer to reach the server
                    to_export.append((block, truths))
                else:
                    trials += _pair(block, truths, [(rt, "") for rt in jspsych.next_block()])
        for (block, truths), rows in zip(to_export, product.stored_blocks(), strict=True):
            trials += _pair(block, truths, [(float(row["rt_ms"]), row["onset_method"]) for row in rows])
    return trials


def _open_page(block: Block, display: str, product: Product, jspsych: JsPsych) -> AbstractContextManager[None]:
    url = {JSPSYCH: jspsych.url, CANVAS: f"{jspsych.url}?canvas"}.get(block.tool, product.url)
    if block.condition == "firefox":
        return firefox_page(display, url, dead_end_port=jspsych.port)
    slowdown = SLOWDOWN if block.condition == "throttled" else 1
    return chromium_page(display, url, slowdown, hide_element_timing=block.tool == FALLBACK)


def _pair(block: Block, truths: list[Truth], recorded: list[tuple[float, str]]) -> list[Trial]:
    if len(recorded) != len(truths):
        raise RigError(f"{block.tool}, {block.condition}: {len(truths)} trials ran and {len(recorded)} were recorded")
    return [Trial(block, truth, *record) for truth, record in zip(truths, recorded, strict=True)]
