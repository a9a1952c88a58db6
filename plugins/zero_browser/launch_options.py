"""The Playwright server's command line and settings, and which browser it runs."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zero_browser.settings import BrowserSettings
from zero_hub.api import ZeroError

_BROWSERS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
)
_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)
_KEPT_BYTES = 200 << 20


def arguments(settings: BrowserSettings, name: str, files: Path, config: Path) -> list[str]:
    argv = [*settings.command, f"--config={config}", f"--output-dir={files}"]
    argv += [f"--output-max-size={_KEPT_BYTES}", "--file-paths=absolute"]
    # A page must not add tools of its own, and a picture goes to a file and not into the answer.
    argv += ["--no-webmcp", "--image-responses=omit", "--codegen=none"]
    if settings.own_chrome:
        return [*argv, "--extension", f"--session-name={name}"]
    # Playwright turns the sandbox off unless asked, and Chromium has none for root.
    argv += ["--isolated", "--no-sandbox" if os.geteuid() == 0 else "--sandbox"]
    return argv + (["--headless"] if settings.headless else [])


def configuration(settings: BrowserSettings, env: Mapping[str, str]) -> dict[str, Any]:
    """The content of the server's settings file, for the options that have no flag."""
    if settings.own_chrome:
        return {}
    names = [os.path.expanduser(settings.executable)] if settings.executable else _BROWSERS
    found = (shutil.which(name, path=env.get("PATH")) for name in names)
    program = next(filter(None, found), None)
    if program is None:
        raise ZeroError(
            f"There is no browser at {settings.executable}."
            if settings.executable
            else "No Chrome, Chromium or Edge was found.",
            "Install one, or give its path with `zero config set browser.executable PATH`.",
        )
    options = {"executablePath": program, "args": [*_QUIET, *settings.flags]}
    return {"browser": {"browserName": "chromium", "launchOptions": options}}
