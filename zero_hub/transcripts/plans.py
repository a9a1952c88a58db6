"""The plan that a task last proposed."""

from dataclasses import dataclass
from pathlib import Path

from zero_hub import limits
from zero_hub.api import Permission, ZeroError
from zero_hub.api.agents import AskKind
from zero_hub.asks.inbox import Inbox
from zero_hub.profiles.builtin import PLAN_FOLDERS
from zero_hub.tasks.model import Task
from zero_hub.transcripts.transcript import Transcript


@dataclass(frozen=True)
class Plan:
    task: str
    text: str
    ask: str | None = None
    """The card on which it was put up for review, if it was."""
    state: str | None = None


def latest_plan(task: Task, inbox: Inbox, transcript: Transcript) -> Plan:
    """The last one put up for review, else the last one written, else a planner's last answer."""
    if ask := inbox.latest(task.id, AskKind.PLAN):
        return Plan(task.id, ask.card.code or ask.card.body, ask.id, ask.state)
    if file := _written(task, transcript):
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            return Plan(task.id, transcript.clean(opened.read(limits.MESSAGE_CHARACTERS)).strip())
    planning = task.permission is Permission.PLAN or task.profile.name == "planner"
    if planning and (text := transcript.result(task.id)):
        return Plan(task.id, text)
    raise ZeroError(
        f"Task {task.id} has proposed no plan.",
        "Tasks with `plan` permissions or the planner profile make them.",
        code="no_plan",
    )


def _written(task: Task, transcript: Transcript) -> Path | None:
    """Tasks share a plans folder, so a file counts only if this one's tools named it."""
    files = [
        file
        for folder in PLAN_FOLDERS
        for file in Path(task.folder, folder).glob("*.md")
        if file.is_file() and file.resolve() == file and file.stat().st_mtime >= task.created - 1
    ]
    calls = [call for call in transcript.recent_calls(task.id) if not call.failed] if files else []
    named = [file for file in files if any(f"plans/{file.name}" in call.input for call in calls)]
    return max(named, key=lambda file: file.stat().st_mtime, default=None)
