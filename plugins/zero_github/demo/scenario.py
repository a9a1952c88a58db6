"""One issue's way from its label to the merge. Each claim is checked as it is made."""

import shlex
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Literal

from zero_github.demo.github import LABEL, REPO
from zero_github.demo.scratch_hub import ScratchHub, until
from zero_github.standin.state import FakeIssue
from zero_hub.api import ZeroError

RULE = ("rule", "add", "fix", "Fix this, and open a pull request", "--on", f"{REPO} label:{LABEL}")
UPLOADS = ("Uploads fail on a bad connection", "Try five times before giving up.")
_LOG = """\
2027-01-01T09:00:01.0000000Z ##[group]Run pytest -q
2027-01-01T09:00:04.0000000Z \x1b[31mFAILED\x1b[0m test_upload.py::test_gives_up - assert 6 == 5
2027-01-01T09:00:04.0000000Z ##[error]Process completed with exit code 1.
2027-01-01T09:00:05.0000000Z Post job cleanup.
"""
_COMMENT = "Could a caller miss this failure?"


@dataclass(frozen=True)
class DemoStep:
    """One step of the demo. Its `detail` is what the hub sent or printed."""

    who: Literal["you", "GitHub", "hub", "agent"]
    what: str
    detail: str = ""


def label(hub: ScratchHub, title: str, body: str) -> FakeIssue:
    with hub.github.lock:
        return FakeIssue(hub.github.repo, title, "bob", body, labels=[LABEL])


async def play(hub: ScratchHub) -> AsyncIterator[DemoStep]:
    """Run the demo, pausing at each step until the caller asks for the next."""
    yield await _type(hub, *RULE)
    issue = label(hub, *UPLOADS)
    yield DemoStep("GitHub", f"bob puts the label `{LABEL}` on issue #{issue.number}.")
    async for step in fix_uploads(hub, issue):
        yield step
    await hub.zero("config", "set", "tasks.archive_done_minutes", "0.001")

    async def worktree_gone() -> bool:
        return not (await hub.data("worktrees"))["worktrees"]

    await until("the worktree to go", worktree_gone)
    yield DemoStep("hub", "Archives the task and removes its worktree (usually an hour later).")
    yield await _type(hub, "summary")


async def fix_uploads(hub: ScratchHub, issue: FakeIssue) -> AsyncIterator[DemoStep]:
    prompt, said = await turn(hub, issue, issue.body)
    yield DemoStep("hub", "Starts a task in a new worktree, with this prompt:", prompt)
    yield DemoStep("agent", said)
    pull = hub.github.pull_for(issue)
    assert pull

    def between_reads(change: Callable[[], object]) -> None:
        """So that the demo's short settle time does not decide how many wake-ups there are."""
        hub.github.just_before(rf"/pulls/{pull.number}$", change)

    def review() -> None:
        pull.check("tests", "success")
        pull.review("bob", "", "CHANGES_REQUESTED", [("upload.py", 5, _COMMENT)])
        pull.inline[0].code = "    return False"

    between_reads(lambda: pull.check("tests", "failure", log=_LOG))
    yield DemoStep("GitHub", "A check fails.")
    prompt, said = await turn(hub, issue, "assert 6 == 5")
    yield DemoStep("hub", "Wakes the task, with the cause from the log:", prompt)
    yield DemoStep("agent", said)

    between_reads(review)
    yield DemoStep("GitHub", "The check passes, and bob reviews.")
    prompt, said = await turn(hub, issue, _COMMENT)
    yield DemoStep("hub", "Wakes the task:", prompt)
    if len(pull.inline) != 2:
        raise ZeroError("The demo failed: the agent's reply did not reach the stand-in.")
    yield DemoStep("agent", said)
    card = await open_card(hub, issue, "choice")
    yield DemoStep("hub", "Puts its question in your inbox:", await hub.zero("status", card))
    yield await _type(hub, "answer", card, "--option", "1")
    yield DemoStep("agent", (await turn(hub, issue, "No, keep it"))[1])

    between_reads(lambda: pull.review("bob", "", "APPROVED"))
    yield DemoStep("GitHub", "bob approves.")
    card = await open_card(hub, issue, "merge")
    yield DemoStep("hub", "Lets the task sleep, and asks you:", await hub.zero("status", card))
    yield await _type(hub, "answer", card, "--yes")
    prompt, said = await turn(hub, issue, "was merged")
    yield DemoStep("hub", "Merges that commit, and wakes the task:", prompt)
    yield DemoStep("agent", said)


async def turn(hub: ScratchHub, issue: FakeIssue, told: str) -> tuple[str, str]:
    """What the agent was sent and what it said, in the turn that told it this."""

    async def ended() -> dict[str, str] | None:
        return next((each for each in hub.turns(issue.title) if told in each["prompt"]), None)

    found = await until(f"the agent to be told {told!r}", ended)
    return found["prompt"].strip(), found["said"].partition("\n")[0]


async def open_card(hub: ScratchHub, issue: FakeIssue, kind: str) -> str:
    async def listed() -> str | None:
        cards = (ask for ask in (await hub.data("list"))["asks"] if issue.title in ask["agent"])
        return next((card["id"] for card in cards if card["kind"] == kind), None)

    return await until(f"a {kind} card", listed)


async def _type(hub: ScratchHub, *argv: str) -> DemoStep:
    return DemoStep("you", f"zero {shlex.join(argv)}", await hub.zero(*argv))
