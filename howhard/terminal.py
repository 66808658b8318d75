"""How a command writes and ends, with or without Django."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from howhard.errors import HowhardError
from howhard.extras import naming_missing_extra


@contextmanager
def as_a_command() -> Iterator[None]:
    """A user's mistake becomes one line and a non-zero exit, with no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # CSV and JSON, whatever the locale
    try:
        with naming_missing_extra("this command"):
            yield
        sys.stdout.flush()
    except HowhardError as error:
        sys.exit(f"howhard: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `howhard export ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        sys.exit(f"howhard: {error.filename}: {error.strerror}" if error.filename else f"howhard: {error}")
