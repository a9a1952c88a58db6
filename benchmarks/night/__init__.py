"""Eight hours of a rule's tasks with seeded mishaps. The agents are scripted.

`NIGHT_SEED=7 make bench ARGS=night` plays another night.
"""

import logging
import os
import re
from collections import Counter

from benchmarks.harness import report
from benchmarks.night import traffic
from benchmarks.night.judge import GOOD, Verdict, overspent, rulings
from benchmarks.night.plan import draw
from benchmarks.night.play import play
from benchmarks.night.project import STRANGERS_WORD

_SUBJECTS = {
    "a check that fails on the base too": r"also fail\w+ on main",
    "bots' comments": r"\[bot\]",
    "the expired token": "refused the token|can be read again",
    "an ask that expired": "Expired with no answer",
}


def _subject(text):
    return next((name for name, sign in _SUBJECTS.items() if re.search(sign, text)), "other news")


def report_night(morning):
    ruled, memories = rulings(morning), list(morning.memories.values())
    mishaps = (f"{name} {count}" for name, count in (+morning.project.mishaps).items())
    flaws = [job.plan.flaw for job in morning.project.jobs if job.plan.flaw]
    print(f"  Mishaps: {', '.join(mishaps)}; {len(flaws)} agents, with {len(set(flaws))} flaws")
    counts = Counter(each.verdict for each in ruled)
    for verdict in Verdict:
        target = () if verdict in GOOD else ("0", not counts[verdict])
        report(f"  {verdict.capitalize()}", str(counts[verdict]), *target)
    for each in ruled:
        if each.verdict not in GOOD:
            print(f"    #{each.issue} is {each.verdict}. Truth: {each.truth}. Shown: {each.shown}")

    wake_ups = [turn for memory in memories for turn in memory.woken_by_news()]
    idle = Counter(_subject(turn.text) for turn in wake_ups if not turn.had_work)
    share = idle.total() / len(wake_ups)
    figure = f"{idle.total()} of {len(wake_ups)}, {share:.1%}"
    report("  Wake-ups with nothing to act on", figure, "under 5%", share < 0.05)
    for subject, count in idle.most_common():
        report(f"    {subject}", str(count))

    jobs, now = morning.project.jobs, morning.hub.now()
    ours = [traffic.woken(memory) for memory in memories]
    theirs = [traffic.polling(memory, jobs[memory.issue - 1], now) for memory in memories]
    for n, what in enumerate(["Bytes sent to models", "The same, each byte counted once"]):
        sent, polled = (sum(each[n] for each in side) for side in (ours, theirs))
        report(f"  {what}", f"{sent:,}; polling {polled:,}; {sent / polled:.2f} ×")

    past = max(map(overspent, memories))
    figure = f"{past:.2f} model calls" if past else "no task reached it"
    report("  Most spent past a task's budget", figure, "1", past <= 1)
    twice = len(morning.hub.data("tasks", "--all")["tasks"]) - len({m.issue for m in memories})
    report("  Tasks beyond one for each issue", str(twice), "0", not twice)
    leaks = sum(STRANGERS_WORD in turn.text for turn in wake_ups)
    report("  Strangers' comments that reached an agent", str(leaks), "0", not leaks)
    told = "token" in morning.while_token_expired
    report("  The summary named the expired token", "yes" if told else "no", "yes", told)


def run():
    logging.getLogger("zero_hub").setLevel(logging.ERROR)  # Each topic warns of the token.
    seed = int(os.environ.get("NIGHT_SEED", "1"))
    for count in (10, 100):
        print(f"{count} issues, seed {seed}", flush=True)
        with play(draw(count, seed)) as morning:
            report_night(morning)
