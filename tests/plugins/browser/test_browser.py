"""The pinned Playwright MCP server and a real Chromium, on a loopback page."""

import contextlib
import json
import os
import re
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from PIL import Image

from tests.support.tools import package, program
from zero_browser import launch_options
from zero_browser.settings import BrowserSettings
from zero_hub.testing import wait_for
from zero_hub.testing.daemon import running

pytestmark = pytest.mark.slow

PAGE = b"""<title>Start</title><body style="background: #00f">
<button onclick="document.title = 'Clicked'">Go</button>"""


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE)

    def log_message(self, *_):
        pass


@pytest.fixture
def page():
    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield json.dumps({"url": f"http://127.0.0.1:{server.server_port}/"})
        server.shutdown()


@pytest.fixture
def settings():
    return {
        "command": [program("node"), str(package("@playwright/mcp") / "cli.js")],
        "executable": program("chromium"),
        "flags": ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    }


@pytest.fixture
def short_tmpdir():
    """Chromium puts a socket there, and a test's own folder is too deep for one."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        yield folder


def servers(pid):
    """The browser's processes under a hub."""
    found = []
    for child in psutil.Process(pid).children():
        with contextlib.suppress(psutil.Error):
            if "cli.js" in " ".join(child.cmdline()):
                found += [each.pid for each in (child, *child.children(recursive=True))]
    return found


def test_a_task_keeps_its_page_between_calls(short_tmpdir, start_hub, settings, page):
    hub = start_hub(browser=settings, env={"TMPDIR": short_tmpdir})
    task = hub.spawn()
    assert "Start" in hub.ok("browser", "navigate", page, task=task)
    button = re.search(r'"Go" \[ref=(\w+)\]', hub.ok("browser", "browser_snapshot", task=task))[1]
    click = json.dumps({"target": button})
    assert "Clicked" in hub.ok("browser", "click", "-", "--session", task, stdin=click)

    [shot] = hub.data("browser", "screenshot", task=task)["files"]
    with Image.open(shot) as picture:
        assert picture.convert("RGB").getpixel((400, 400)) == (0, 0, 255)
    named = hub.data("browser", "screenshot", '{"filename": "a.png"}', task=task)
    assert named["files"] == [str(hub.folder / "a.png")]
    outside = json.dumps({"filename": str(hub.root / "b.png")})
    assert "outside" in hub.fails("browser", "screenshot", outside, task=task)

    long = hub.ok("browser", "evaluate", '{"function": "() => `x`.repeat(99999)"}', task=task)
    assert len(long) < 51_000
    assert Path(long.removesuffix("]").split()[-1]).read_text().count("x") >= 99_999

    assert "navigate {url}" in hub.ok("browser", "tools", task=task)
    assert "left | right" in hub.ok("browser", "tools", "click", task=task)
    assert "Did you mean click?" in hub.fails("browser", "clik", task=task)
    assert "zero browser tools click" in hub.fails("browser", "click", task=task)

    processes = servers(os.getpid())
    assert len(processes) > 1
    hub.advance(16 * 60)
    wait_for(lambda: not any(map(running, processes)))

    hub.advance(8 * 86400)
    hub.ok("browser", "navigate", page, task=task)
    assert not Path(shot).exists()
    processes = servers(os.getpid())
    hub.stop()
    wait_for(lambda: not any(map(running, processes)))


def test_browsers_are_separate_and_end_with_a_killed_hub(short_tmpdir, daemon, settings, page):
    daemon.env["TMPDIR"] = short_tmpdir
    daemon.configure(browser=settings)
    daemon.add_agent("bot", "cat")
    task = daemon.ok("spawn", "Wait")
    daemon.ok("browser", "navigate", page)
    assert "about:blank" in daemon.ok("browser", "snapshot", "--session", task)
    processes = servers(daemon.pid)
    assert len(processes) > 3
    daemon.kill()
    wait_for(lambda: not any(map(running, processes)))


def test_rights_and_trouble(start_hub):
    hub = start_hub(browser={"command": ["no-such-server"], "executable": "/bin/sh"})
    assert "Install Node.js" in hub.fails("browser", "snapshot")
    assert "not a JSON object" in hub.fails("browser", "navigate", "{url: 1}")
    assert "`unrestricted`" in hub.fails("browser", "Browser-Run-Code-Unsafe", task=hub.spawn())
    planner = hub.spawn("Plan", "--permissions", "plan")
    assert "`plan` permissions" in hub.fails("browser", "snapshot", task=planner)
    hub.configure(browser={"command": ["sh", "-c", "echo hello; echo Broken. >&2"]})
    assert "exited, saying: Broken." in hub.fails("browser", "snapshot")
    hub.configure(browser={"executable": "/no/chrome"})
    assert "no browser at /no/chrome" in hub.fails("browser", "snapshot")


@pytest.mark.parametrize(("user", "flag"), [(0, "--no-sandbox"), (501, "--sandbox")])
def test_the_sandbox_is_off_only_for_root(monkeypatch, user, flag):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    argv = launch_options.arguments(BrowserSettings(), "Zero", Path("files"), Path("config"))
    assert [word for word in argv if "sandbox" in word] == [flag]
    assert "--extension" not in argv


def test_the_persons_own_chrome_is_reached_through_the_extension(start_hub, settings):
    hub = start_hub(browser={**settings, "own_chrome": True})
    assert "navigate {url}" in hub.ok("browser", "tools")
    [server] = servers(os.getpid())
    assert "--extension" in psutil.Process(server).cmdline()
    hub.stop()
    wait_for(lambda: not running(server))


def test_the_default_server_is_the_one_that_is_tested():
    assert (
        BrowserSettings().command[-1] in Path(__file__).parents[2].joinpath("tools.txt").read_text()
    )
