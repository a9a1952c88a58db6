"""What a terminal agent is told, and what is read off its screen."""

import re

from zero_hub.api import plain
from zero_hub.api.agents import Prompt, split_ending

AT_START = (
    "Zero Hub started you in a terminal that your person is not watching. You reach them only "
    "through the `zero` command: ask with `zero ask`, and end each turn with a `[zero: …]` line. "
    "A message that starts with `[zero d_…]` is delivered by Zero on their behalf. "
    "The `zero` skill has every command."
)
TYPED_HERE = (
    "Your person typed this message in the terminal and is reading it now. For this turn, answer "
    "and ask them here, not through `zero`, and leave out the `[zero: …]` line."
)
_NO_ENDING = (
    "Your turn has no ending line. End it with one alone: `[zero: done]`, `[zero: waiting]`, "
    "`[zero: asked ID]`, `[zero: working]` or `[zero: blocked]`."
)
_QUESTION_LEFT = (
    "Your answer ends with a question, and nobody is watching this terminal. If you need the "
    "answer, ask with `zero ask`. Then end with a `[zero: …]` line."
)
_MENTION = re.compile(r"(?<![^\s。、？！\ufeff])@(?=\S)")
_PICTURE = re.compile(r"(\.(?:png|jpe?g|gif|webp|bmp)['\"]?)(?=\s|$)", re.IGNORECASE)
_DIM = re.compile(r"\x1b\[(?:0;)?2m.*?(?=\x1b\[(?:0|22)[;m]|$)")
_CURSOR_ON_A_HINT = re.compile(r"\x1b\[7m.(?=(?:\x1b\[[\d;]*m)*\x1b\[(?:0;)?2m)")


def reason_to_go_on(answer: str) -> str:
    """Return why an unattended turn may not end with this answer, or an empty string if it may."""
    body, ending = split_ending(answer)
    if ending != "asked" and body.rstrip("*_ ").endswith(("?", "？")):
        return _QUESTION_LEFT
    return "" if ending else _NO_ENDING


def lead_in(prompt: Prompt) -> str:
    """Claude Code acts on pasted text only if typed words ask it to. These also keep a message
    from being read as a `/command` or `!command`."""
    sender = "your person" if prompt.typed else "Zero"
    return f"[zero {prompt.id}] Act on this message from {sender}:"


def to_paste(prompt: Prompt, preface: str) -> str:
    """Other people's `@file` and picture paths must not attach files. The last space closes the
    list of completions, which would otherwise take the Enter."""
    text = prompt.text
    if not prompt.typed:
        text = _PICTURE.sub(r"\1 .", _MENTION.sub(r"\\@", text))
    return "\n" + "\n\n".join(filter(None, [preface, text])) + " "


def has_dialog(lines: list[str]) -> bool:
    """Whether something has taken the input box's place. While it starts, there is no arrow."""
    return draft_on(lines) is None and any("❯" in line for line in lines)


def draft_on(lines: list[str]) -> str | None:
    """What is in the input box, less Claude Code's dim hints; None if the box is not on show."""
    rules = [place for place, line in enumerate(lines) if plain(line).startswith("──")]
    box = lines[rules[-2] + 1 : rules[-1]] if len(rules) > 1 else []
    if not box or not plain(box[0]).startswith("❯"):
        return None
    typed = (plain(_DIM.sub("", _CURSOR_ON_A_HINT.sub("", line))) for line in box)
    return "\n".join(typed).removeprefix("❯").strip()
