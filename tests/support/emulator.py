"""`emulate`, a GitHub and a Slack that someone else wrote."""

import json
import subprocess
from contextlib import contextmanager

from tests.support import tools
from tests.support.ports import listens, reserved_port
from zero_hub.testing import wait_for


@contextmanager
def emulated(service, seed, home):
    """Gives its address."""
    (home / "seed.json").write_text(json.dumps(seed))
    port = reserved_port()
    url = f"http://127.0.0.1:{port}"
    argv = [tools.program("node"), tools.package("emulate") / "dist" / "index.js", "start"]
    argv += ["--host", "127.0.0.1", "--port", str(port), "--base-url", url]
    argv += ["--service", service, "--seed", "seed.json"]
    env = {"HOME": str(home)}
    with subprocess.Popen(argv, cwd=home, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: process.poll() is not None or listens(port), 90)
            assert process.returncode is None
            yield url
        finally:
            process.kill()
