"""Measures the response-time error of howhard and jsPsych against the pixels of a virtual screen."""

import argparse
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from benchmarks.timing.jspsych import PACKAGES
from benchmarks.timing.measuring import CONDITIONS, measure, schedule
from benchmarks.timing.processes import RigError, output_of
from benchmarks.timing.report import report, write_trials


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.timing", description=__doc__)
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=["idle", "throttled"])
    parser.add_argument("--rounds", type=int, default=2, help="blocks a tool and condition (default: %(default)s)")
    parser.add_argument("--trials", type=int, default=20, help="trials a block (default: %(default)s)")
    parser.add_argument("--csv", type=Path, help="also write every trial to this file")
    options = parser.parse_args()
    if options.rounds < 1 or options.trials < 3:
        parser.error("it takes at least 1 round and 3 trials")
    browsers = sorted({"firefox-esr" if each == "firefox" else "chromium" for each in options.conditions})
    if missing := [program for program in ("Xvfb", "npm", *browsers) if not shutil.which(program)]:
        parser.error(f"install {', '.join(missing)} first")

    blocks = schedule(options.conditions, options.rounds)
    # Raised, so that the children are stopped on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("The benchmark ran out of time."))
    signal.alarm(180 + len(blocks) * (20 + 3 * options.trials))
    try:
        with tempfile.TemporaryDirectory(prefix="howhard-timing-") as scratch:
            trials = measure(blocks, options.trials, Path(scratch))
    except RigError as error:
        sys.exit(f"The benchmark failed: {error}")
    versions = [output_of([browser, "--version"]).strip() for browser in browsers]
    print(*versions, f"jsPsych {PACKAGES['jspsych']}", *report(trials), sep="\n")
    if options.csv:
        write_trials(trials, options.csv)


if __name__ == "__main__":
    main()
