"""Headed browsers on the virtual screen. Each page opens as a new person, and can reach only this machine."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.timing.processes import running
from benchmarks.timing.screen import HEIGHT, WIDTH

_HIDE_ELEMENT_TIMING = """
const types = PerformanceObserver.supportedEntryTypes.filter((type) => type !== "element");
Object.defineProperty(PerformanceObserver, "supportedEntryTypes", { value: types });
"""


@contextmanager
def chromium_page(display: str, url: str, slowdown: int, hide_element_timing: bool) -> Iterator[None]:
    arguments = [
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--window-position=0,0",
        f"--window-size={WIDTH},{HEIGHT}",
    ]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            headless=False,
            args=arguments,
            env={**os.environ, "DISPLAY": display, "WAYLAND_DISPLAY": ""},
        ) as browser,
    ):
        page = browser.new_page(no_viewport=True)
        if hide_element_timing:
            page.add_init_script(_HIDE_ELEMENT_TIMING)
        page.goto(url)
        page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
        yield


@contextmanager
def firefox_page(display: str, url: str, dead_end_port: int) -> Iterator[None]:
    """Firefox's own requests (updates, telemetry) go to a proxy on `dead_end_port` that forwards nothing."""
    preferences = {
        "network.proxy.type": 1,
        **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
        **{f"network.proxy.{scheme}_port": dead_end_port for scheme in ("http", "ssl")},
        "network.proxy.allow_bypass": False,
        "network.proxy.failover_direct": False,
        "network.dns.disabled": True,
        "network.trr.mode": 5,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "browser.aboutwelcome.enabled": False,
        "browser.preonboarding.enabled": False,
        "browser.shell.checkDefaultBrowser": False,
        "browser.startup.homepage_override.mstone": "ignore",
        "datareporting.policy.dataSubmissionEnabled": False,
        "termsofuse.bypassNotification": True,
    }
    with tempfile.TemporaryDirectory(prefix="howhard-firefox-") as profile:
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
        Path(profile, "user.js").write_text("".join(lines))
        command = ["firefox-esr", "--no-remote", "--profile", profile, "--width", WIDTH, "--height", HEIGHT, url]
        environment = {**os.environ, "DISPLAY": display, "MOZ_ENABLE_WAYLAND": "0", "HOME": profile}
        with running(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            yield
