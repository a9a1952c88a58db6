import asyncio
import subprocess

import psutil

from zero_hub.api.agents import Program, output_of
from zero_hub.testing import wait_for
from zero_hub.testing.daemon import running
from zero_opencode import history

SHELL = Program(("sh", "-c"), {"PATH": "/usr/bin:/bin"})


def test_what_a_brief_run_leaves_behind_ends_with_it():
    left = int(asyncio.run(output_of(SHELL, "sleep 60 & echo $!")))
    wait_for(lambda: not running(left))


def test_an_opencode_that_ends_as_it_is_looked_at_has_nothing_open(monkeypatch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as ended:
        seen = psutil.Process(ended.pid)
    seen.info = {"name": "opencode"}
    monkeypatch.setattr(psutil, "process_iter", lambda _: [seen])
    assert history._opened_by("ses_1", "/", SHELL) is None
