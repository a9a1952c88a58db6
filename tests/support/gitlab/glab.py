"""Runs the real `glab` against the stand-in."""

import subprocess
from pathlib import Path

from tests.support import tools
from tests.support.gitlab.server import TOKEN


class RealGlab:
    """It has an environment of its own, and its API host is the stand-in's address."""

    def __init__(self, lab, home, more=""):
        config = Path(home, ".config", "glab-cli", "config.yml")
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text(
            f"host: {lab.host}\ncheck_update: false\ntelemetry: false\nno_prompt: true\n"
            f"hosts:\n  {lab.host}:\n    token: {TOKEN}\n    api_protocol: http\n"
            f"    api_host: {lab.url.removeprefix('http://')}\n    {more}\n"
        )
        config.chmod(0o600)
        self.env = {
            "PATH": tools.SEARCHED,
            "HOME": str(home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GLAB_SEND_TELEMETRY": "false",
            "GLAB_CHECK_UPDATE": "false",
            # Whatever it sends to any other host comes here too, and is refused.
            **dict.fromkeys(["HTTPS_PROXY", "HTTP_PROXY"], lab.url),
        }

    def __call__(self, folder, *argv):
        command = [tools.program("glab"), *map(str, argv)]
        quiet = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        return subprocess.run(command, cwd=folder, env=self.env, **quiet)
