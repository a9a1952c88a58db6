"""Tells an agent what its conversation lacks: a refused turn, or all of its history."""

from dataclasses import replace

from zero_hub import limits
from zero_hub.api import quote
from zero_hub.api.agents import HISTORY_LOST, Agent, Prompt
from zero_hub.api.text import shorten
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.tasks.model import Task
from zero_hub.transcripts.transcript import EntryKind, Transcript, TranscriptEntry

_ENTRY_CHARACTERS = 4_000
_ENTRIES = 200
_SPEAKERS = {EntryKind.PERSON: "Your person", EntryKind.WAKE_UP: "Zero", EntryKind.SAID: "You"}


def with_recap(
    task: Task, agent: Agent, prompt: Prompt, transcript: Transcript, mailbox: Mailbox
) -> Prompt:
    """Put before the prompt any word of a refusal, and the history if the agent has lost it."""
    lost = agent.history_lost  # then the agent itself says so
    history = _history(task.id, transcript, mailbox) if lost or task.begins_afresh else ""
    if history:
        said = f"[zero] What was said, less tool calls:\n{history}"
        parts = ["" if lost else HISTORY_LOST, said, task.refusal, "[zero] The new message:"]
        return replace(prompt, text="\n\n".join(filter(None, [*parts, prompt.text])), typed=False)
    if task.refusal and not (prompt.typed and prompt.text.startswith("/")):
        return replace(prompt, text=f"{task.refusal}\n\n{prompt.text}")
    return prompt


def _history(task: str, transcript: Transcript, mailbox: Mailbox) -> str:
    """The first message, which has the task's purpose, and as many of the last as fit."""

    def was_heard(entry: TranscriptEntry) -> bool:
        delivery = (entry.data or {}).get("delivery")
        return entry.kind in _SPEAKERS and (not delivery or mailbox.was_delivered(str(delivery)))

    first = list(filter(was_heard, next(transcript.pages(task), [])))[:1]
    last = [entry for kind in _SPEAKERS for entry in transcript.last(task, _ENTRIES, kind)]
    chosen: dict[int, str] = {}
    room = limits.RECAP_CHARACTERS
    for entry in [*first, *sorted(filter(was_heard, last), key=lambda each: -each.id)]:
        text = quote(f"{_SPEAKERS[entry.kind]}: {shorten(entry.text, _ENTRY_CHARACTERS)}")
        if (room := room - len(text)) < 0:
            break
        chosen[entry.id] = text
    return "\n\n".join(chosen[key] for key in sorted(chosen))
