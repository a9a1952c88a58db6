"""A full disk is told as one, and is not held against the plugin that met it."""

import subprocess
import sys

import pytest

SCRIPT = """
import asyncio, pathlib, resource, sqlite3, tempfile
from zero_hub.api import ZeroError
from zero_hub.host.plugin import Plugin

plugin = Plugin("notes")
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
try:
    asyncio.run(plugin.run(lambda: {work}))
except ZeroError as error:
    print(error.remedy)
print(plugin.fault or "no fault")
"""
FULL = ["Check that the disk has room.", "no fault"]


@pytest.mark.parametrize(
    ("work", "told"),
    [
        ("pathlib.Path('note').write_text('a')", FULL),
        ("sqlite3.connect('notes.db').execute('CREATE TABLE notes (a)')", FULL),
        ("tempfile.mkdtemp()", FULL),
        (
            "open('note')",
            [
                "See `zero hub logs`.",
                "failed with FileNotFoundError: [Errno 2] No such file or directory: 'note'",
            ],
        ),
    ],
)
def test_only_a_failed_write_is_put_down_to_the_disk(tmp_path, work, told):
    command = [sys.executable, "-B", "-c", SCRIPT.format(work=work)]
    done = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == told
