"""What a pull request's conversation costs in wake-ups and cards, on the hub's moved clock."""

from benchmarks.github import BASELINE_TICK, Baseline, following, step
from benchmarks.harness import report

BATCHES = 126


def bots():
    with following(1) as (hub, github, (pull,), task):
        pull.push()
        pull.check("tests")
        for _ in range(3):  # what sets the scene is not counted
            step(hub, task, 10)
        said = {}

        def write(bot, words):
            if bot in said:
                pull.edit(said[bot], words)
            else:
                said[bot] = pull.comment(f"{bot}[bot]", words)

        story = {
            0: lambda: write("preview", "The preview is building."),
            30: lambda: write("review", "A review is under way."),
            70: lambda: write("preview", "The preview is ready."),
            120: lambda: write("coverage", "Coverage is unchanged."),
            160: lambda: write("review", "There is nothing to act on."),
            200: lambda: pull.check("tests", "success"),
        }
        baseline, theirs, before = Baseline(github, [pull], True), 0, len(hub.agent.turns(task))
        for second in range(0, 900, 10):
            story.get(second, lambda: None)()
            step(hub, task, 10)
            theirs += second % BASELINE_TICK == 0 and baseline.tick()
        turns = [turn.text for turn in hub.agent.turns(task)[before:]]
    heard = all(comment.body in "".join(turns) for comment in said.values())
    figure = f"{len(turns)} (baseline: {theirs})" + ("" if heard else ", and some text was lost")
    report("Wake-ups for three bots and the checks' result", figure, "1", len(turns) <= 1 and heard)


def cards(what, *, can_push):
    """The token has no push access. The person answers each card with `--always`."""
    with following(1) as (hub, _, (pull,), task):
        pull.repo.members.discard("alice")
        if can_push:
            pull.repo.private_members.add("carol")
        count = 0
        for n in range(BATCHES):
            pull.comment_on("carol", "a.py", 1, f"Point {n}.")
            step(hub, task, 10)
            for ask in hub.data("list")["asks"]:
                if ask["state"] == "open":
                    count += 1
                    hub.ok("answer", ask["id"], "--always")
        step(hub, task, 10)
        told = "".join(turn.text for turn in hub.agent.turns(task))
    heard = sum(f"Point {n}." in told for n in range(BATCHES))
    figure = f"{count}, with {heard} of {BATCHES} batches delivered"
    report(f"Cards for {what}", figure, "1", count <= 1 and heard == BATCHES)


def run():
    bots()
    cards("a maintainer whose role is hidden", can_push=True)
    cards("a reviewer with no sign of a role", can_push=False)
