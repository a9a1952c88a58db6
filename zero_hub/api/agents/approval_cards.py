"""Builds inbox cards from a CLI's permission prompts, and text for the model from answers."""

import json
import re
import unicodedata
from collections.abc import Sequence

from zero_hub.api.agents.asks import Answer, AskKind, AskState, Card, Part
from zero_hub.api.agents.processes import Json
from zero_hub.api.rights import Permission
from zero_hub.api.text import one_line, plain

ONLY_PLAN = "This task may only plan. Propose the change in your plan."
"""What to tell a model whose edit is refused under `plan` permissions."""
PROPOSE_PLAN = (
    "When your plan is ready for your person to review, end your answer with it, between "
    "<proposed_plan> and </proposed_plan>, each on a line of its own."
)
"""What to tell a model under `plan` permissions, if its CLI has no way to hand over a plan."""
_PLAN = re.compile(r"^<proposed_plan>\s*^(.*)^</proposed_plan>", re.MULTILINE | re.DOTALL)
_UNSHOWABLE = ("Cc", "Cf", "Cs", "Zl", "Zp")


def permission_card(question: str, code: object, *, why: str = "", always: str = "") -> Card:
    """A permission prompt. Characters that would hide part of `code` are shown as escapes.

    `code` that is not text is shown as JSON.
    """
    text = code if isinstance(code, str) else json.dumps(code, indent=2, ensure_ascii=False)
    asked, body = one_line(question), plain(why).strip()
    return Card(AskKind.PERMISSION, asked, body=body, code=_visible(text), always=_visible(always))


def plan_card(plan: str, then: Permission) -> Card:
    """A plan to review. `then` is the level that approving it leads to."""
    body = f"It then goes on with `{then}` permissions."
    return Card(AskKind.PLAN, "Go ahead with this plan?", body=body, code=plain(plan).strip())


def proposed_plan(answer: str) -> str:
    """The plan in an answer that follows `PROPOSE_PLAN`. Empty if it has none."""
    found = _PLAN.search(answer)
    return found[1].strip() if found else ""


def questions_card(parts: Sequence[Part], detail: str = "") -> Card:
    """One card for the questions that an agent asks at once."""
    shown = tuple(
        Part(one_line(p.question, 2000), tuple(map(_option, p.options)), p.multiple) for p in parts
    )
    body = plain(detail).strip()
    if len(shown) == 1 and not shown[0].multiple:
        kind = AskKind.CHOICE if shown[0].options else AskKind.QUESTION
        return Card(kind, shown[0].question, body=body, options=shown[0].options)
    question = shown[0].question if len(shown) == 1 else f"{len(shown)} questions"
    return Card(AskKind.QUESTIONS, question, body=body, parts=shown)


def options_card(questions: Sequence[Json], multiple: str = "") -> Card:
    """A `questions_card` from `{question, options: [{label, description}]}`, as most CLIs ask.

    `multiple` is the key that marks a question which takes several answers.
    """
    offered = [question.get("options") or () for question in questions]
    parts = [
        Part(question["question"], tuple(o["label"] for o in options), bool(question.get(multiple)))
        for question, options in zip(questions, offered, strict=True)
    ]
    told = [o for options in offered for o in options if o.get("description")]
    return questions_card(parts, "\n".join(f"{o['label']}: {o['description']}" for o in told))


def picks(answer: Answer, count: int) -> list[list[str]]:
    """The person's answers to each of `count` questions. If they gave none, each says why."""
    if answer.state is not AskState.ANSWERED:
        return [[words_for_no(answer)]] * count
    return [list(part) for part in answer.parts] or [[answer.text]]


def words_for_no(answer: Answer) -> str:
    """What to tell the model about a card that was not `ANSWERED`."""
    if answer.state is AskState.DECLINED:
        return f"Your person said no{f': {answer.text}' if answer.text else '.'}"
    return (
        "Your person did not answer in time, which is not a yes. "
        "It stays on their list as missed, and a late answer wakes you. Do not work around it: "
        "do what else you can, then end with `[zero: waiting]`."
    )


def words_for_yes(answer: Answer) -> str:
    """What to tell the model about a comment that came with a yes. Empty if there was none."""
    return answer.text and f"Your person said yes, and added: {answer.text}"


def _option(label: str) -> str:
    """Strip a final `…`, which the inbox takes to mean that an option asks for text."""
    line = one_line(label, 2000)
    return line.rstrip("…. ") or "(none)" if line.endswith(("…", "...")) else line


def _visible(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if c not in "\n\t" and unicodedata.category(c) in _UNSHOWABLE else c
        for c in text
    )
