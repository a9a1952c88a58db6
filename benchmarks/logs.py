"""How often a failed job's excerpt holds the cause, beside the log's last 200 lines."""

import statistics
import time

from benchmarks.harness import report
from tests.support.ci_logs import noisy_job, outputs
from zero_hub.api import plain
from zero_hub.api.forges import log_excerpt
from zero_hub.api.forges.log_lines import split_stamp


def last_lines(log, step):
    return "\n".join(plain(split_stamp(line)[1]) for line in log.decode().split("\n")[-201:])


def excerpt(log, step):
    return log_excerpt([log], step)


def run() -> None:
    go = outputs("held_out_go")
    every = [*outputs("held_out"), *go]
    for name, cut in {"excerpt": excerpt, "last 200 lines": last_lines}.items():
        texts = {each.name: cut(*noisy_job(each)) for each in every}
        missed = [
            each.name for each in every if any(n not in texts[each.name] for n in each.needed)
        ]
        held, size = len(every) - len(missed), statistics.mean(map(len, texts.values()))
        named = sum(each.needed[0] in texts[each.name] for each in go)
        rows = [
            (
                "holds every line needed",
                f"{held} of {len(every)}, at a mean of {size:,.0f} characters",
                "80%, at 5,000",
                held >= 0.8 * len(every) and size <= 5000,
            ),
            ("names a failing `go test`", f"{named} of {len(go)}", "all", named == len(go)),
        ]
        for what, figure, *target in rows:
            report(f"Held-out logs, {name}: {what}", figure, *(target if cut is excerpt else ()))
        report("  it falls short on", ", ".join(missed) or "none")
    log, step = noisy_job(go[0], scale=30_000)
    start = time.process_time()
    excerpt(log, step)
    report(
        "Log read in a second of CPU", f"{len(log) / 1e6 / (time.process_time() - start):.1f} MB"
    )
