"""How long work reports where it is, without knowing whether a terminal or a page is watching."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int], None]
"""Called with the name of the step, the items done and the items in all."""


def silent(step: str, done: int, total: int) -> None:
    """The default, for when nobody watches."""


@contextmanager
def terminal_progress(beside_output: bool = False) -> Iterator[Progress]:
    """A bar on standard error, where that is a terminal. `beside_output` gives way to results on the same screen."""
    from tqdm import tqdm

    with tqdm(disable=(beside_output and sys.stdout.isatty()) or None, leave=False, unit="") as bar:
        current = ""

        def report(step: str, done: int, total: int) -> None:
            nonlocal current
            if step != current and not bar.disable:
                current = step
                bar.set_description_str(step, refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)

        yield report
