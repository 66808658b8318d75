"""Says whether howhard's dependencies have wheels for this Python and machine, and prints what pip should install.

`make` runs it before anything is downloaded, with whichever Python the user has. docs/deployment.md has the table.
"""

import platform
import sys


def installable(python, system, machine, release):
    """`release` is that of macOS, or of glibc on Linux. Exits with the reason where nothing can be installed."""
    if not (3, 11) <= python <= (3, 14):
        sys.exit("howhard needs Python 3.11 to 3.14; name one, as in: make run PYTHON=python3.13")
    if system == "Linux" and machine in ("x86_64", "aarch64") and release >= (2, 28):
        return ".[full]"
    if system != "Darwin" or release < (13,):
        sys.exit("howhard needs macOS 13 or newer, or Linux or WSL on x86-64 or ARM64 with glibc 2.28 or newer")
    if python == (3, 14) and (machine == "x86_64" or release < (14,)):
        sys.exit("On this Mac, howhard needs Python 3.11 to 3.13; name one, as in: make run PYTHON=python3.13")
    if machine == "x86_64":
        print("torch has no build for an Intel Mac, so howhard is installed without its extra `full`.", file=sys.stderr)
        return "."
    return ".[full]"


if __name__ == "__main__":
    version = platform.mac_ver()[0] or platform.libc_ver()[1]
    release = tuple(int(part) for part in version.split(".") if part.isdigit())
    print(installable(sys.version_info[:2], platform.system(), platform.machine(), release))
