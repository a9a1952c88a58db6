"""Hands a long prompt over as a file, so that it cannot fill the model's context."""

from dataclasses import replace
from pathlib import Path

from zero_hub import limits
from zero_hub.api.agents import Prompt
from zero_hub.api.text import escaped
from zero_hub.tasks.model import Task
from zero_hub.workspaces import context_files

_END_CHARACTERS = 2_000
_AS_FILE = (
    "[zero] This message has {size:,} characters, so only its start and end are here. "
    "All of it is in {path}. Search that, or read it in parts."
)


async def long_text_as_file(task: Task, prompt: Prompt) -> Prompt:
    text = prompt.text
    if len(text) <= limits.INLINE_CHARACTERS:
        return prompt
    path = await context_files.hand_over(Path(task.folder), f"message-{prompt.id}.txt", [text])
    # The end begins with a whole line, so that quoted text keeps its mark.
    end = text[-_END_CHARACTERS:] if prompt.typed else text[-_END_CHARACTERS:].partition("\n")[2]
    note = _AS_FILE.format(size=len(text), path=escaped(str(path)))
    return replace(prompt, text=f"{text[:_END_CHARACTERS]}\n\n{note}\n\n{end}")
