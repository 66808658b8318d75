"""Key presses through XTEST, which reach the browser by the same path as a real keyboard's."""

import ctypes
import time
from ctypes import byref, c_char_p, c_int, c_uint, c_ulong, c_void_p

from benchmarks.timing.processes import RigError
from benchmarks.timing.screen import MARGIN

HOLD_SECONDS = 0.03
_NOW = c_ulong(0)
_REVERT_TO_PARENT = 2


class Keyboard:
    def __init__(self, display: str) -> None:
        self._x, self._xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self._x.XOpenDisplay.restype = c_void_p
        self._x.XStringToKeysym.restype = self._x.XDefaultRootWindow.restype = c_ulong
        self._x.XKeysymToKeycode.restype = ctypes.c_ubyte
        self._display = c_void_p(self._x.XOpenDisplay(c_char_p(display.encode())))
        if not self._display:
            raise RigError(f"cannot open the display {display}")

    def close(self) -> None:
        self._x.XCloseDisplay(self._display)

    def press(self, key: str) -> tuple[float, float]:
        """Returns two moments between which the X server took the key."""
        code = self._x.XKeysymToKeycode(self._display, c_ulong(self._x.XStringToKeysym(key.encode())))
        before = time.monotonic()
        self._send(code, is_down=True)
        after = time.monotonic()
        time.sleep(HOLD_SECONDS)
        self._send(code, is_down=False)
        return before, after

    def focus_browser(self) -> None:
        """No window manager is there to do it."""
        root, window, number = c_ulong(self._x.XDefaultRootWindow(self._display)), c_ulong(), c_int()
        self._xtest.XTestFakeMotionEvent(self._display, 0, *MARGIN, _NOW)
        unused = [byref(number)] * 4
        self._x.XQueryPointer(self._display, root, byref(c_ulong()), byref(window), *unused, byref(c_uint()))
        if window.value:
            self._x.XSetInputFocus(self._display, window, _REVERT_TO_PARENT, _NOW)
            self._x.XSync(self._display, False)

    def _send(self, code: int, is_down: bool) -> None:
        self._xtest.XTestFakeKeyEvent(self._display, code, is_down, _NOW)
        self._x.XSync(self._display, False)
