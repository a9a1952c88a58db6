"""Times a call by each way into the hub, and its baseline."""

import subprocess
import sys
import sysconfig
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.commands.call import Call
from tests.support.mcp import Wire
from zero_hub.testing import Daemon


class Refused(Exception):
    """The command failed."""


def install(scratch: Path) -> Path:
    """The scripts of an install by the pip that comes with Python, which writes the launcher."""
    uv, venv = Path(sys.executable).with_name("uv"), scratch / "venv"
    subprocess.run([uv, "build", "-q", "--wheel", "--out-dir", scratch], check=True)
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pip = [venv / "bin/pip", "install", "-q", "--no-deps", "--no-index"]
    subprocess.run([*pip, *scratch.glob("*.whl")], check=True, capture_output=True)
    packages = next(venv.glob("lib/*/site-packages"))
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return venv / "bin"


def process(hub: Daemon, argv: Sequence[str | Path], call: Call) -> float:
    """Seconds until it exits, or if it streams until it has printed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    start = time.perf_counter()
    with subprocess.Popen(argv, env=hub.env, cwd=hub.folder, **pipes) as running:
        running.stdin.write(call.stdin.encode())
        running.stdin.flush()
        if not call.streams:
            running.stdin.close()
        printed = running.stdout.read1() if call.streams else running.stdout.read()
        failed = printed.startswith(b"zero: ") if call.streams else running.wait() != 0
        took = time.perf_counter() - start
        running.terminate()
    if failed or (call.streams and not printed):
        raise Refused(f"{' '.join(map(str, argv[1:]))}: {printed.decode()}")
    return took


def baseline(hub: Daemon, scripts: Path, call: Call) -> float:
    start = time.perf_counter()
    call.direct()
    direct = time.perf_counter() - start
    return direct + process(hub, [scripts / "python", "-c", call.program], Call())


def tool(mcp: Wire, described: dict, call: Call) -> float:
    known = described["inputSchema"]["properties"]
    values = {name: value for name, value in call.values.items() if name in known}
    start = time.perf_counter()
    failed, text = mcp.call(described["name"], **values)
    if failed:
        raise Refused(f"{described['name']}: {text}")
    return time.perf_counter() - start
