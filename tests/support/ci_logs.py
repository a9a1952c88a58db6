"""Logs of failed CI jobs: a real tool's output, inside a made-up Actions job with noise at scale.

Each output in `ci_outputs` is from a small project that was broken on purpose. `labels.yaml` has
the text that is needed to find each cause; it is model-labelled.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ruamel.yaml import YAML

from zero_hub.api.forges import FailedStep

OUTPUTS = Path(__file__).parent / "ci_outputs"
START = datetime(2026, 5, 1, 10, tzinfo=UTC)
EXIT = "##[error]Process completed with exit code 1."


@dataclass(frozen=True)
class LabelledOutput:
    name: str
    lines: list[str]
    needed: list[str]


def outputs(folder):
    labels = YAML(typ="safe").load((OUTPUTS / folder / "labels.yaml").read_text("utf-8"))
    return [
        LabelledOutput(name, (OUTPUTS / folder / f"{name}.txt").read_text("utf-8").split("\n"), ok)
        for name, ok in labels.items()
    ]


def step(second, command, lines):
    """One step as the runner logs it, stamped so many seconds into the job."""
    preamble = [f"##[group]Run {command}", f"\x1b[36;1m{command}\x1b[0m", "shell: bash -e {0}"]
    return stamped(second, [*preamble, "env:", "  FAIL_FAST: error", "##[endgroup]", *lines])


def stamped(second, lines):
    stamp = f"{at(second):%Y-%m-%dT%H:%M:%S}.1234567Z"
    return "".join(f"{stamp} {line}\n" for line in lines).encode()


def at(second):
    return START + timedelta(seconds=second)


def noisy_job(output, scale=1000):
    """The log, and its failed step. After `go test` come packages that pass, else a report."""
    before = [f"Fetched layer {n} of {scale}: sha256:{n:064x}" for n in range(scale)]
    before += [f"WARNING retry {n}: connection refused, trying again" for n in range(scale // 10)]
    if output.name.startswith("go"):
        after = [line for n in range(scale) for line in _passing_go_package(n)]
    else:
        after = [f"src/module_{n}.py      {n % 90}      0   100%" for n in range(scale // 10)]
    log = [
        step(0, "make deps", [f"Installed package-{n}" for n in range(scale)]),
        step(10, "make audit", ["error: 2 advisories, which are allowed", EXIT]),
        step(20, "make test", [*before, *output.lines, *after, EXIT]),
        stamped(31, ["Post job cleanup.", *(f"[command]git config {n}" for n in range(20))]),
    ]
    return b"".join(log), FailedStep("Test", at(20), at(30))


def _passing_go_package(n):
    return [
        f"=== RUN   TestCase{n}",
        f"    case_test.go:{n}: got the expected error: not found",
        f"--- PASS: TestCase{n} (0.00s)",
        "PASS",
        f"ok  \texample.com/app/part{n}\t0.003s",
    ]
