"""How the end of an ask reads to whoever asked."""

from zero_hub.api import one_line
from zero_hub.api.agents import AskKind, AskState
from zero_hub.asks.model import GO_AHEADS, Ask

_EXIT_CODES = {AskState.DECLINED: 2, AskState.EXPIRED: 3, AskState.WITHDRAWN: 3}
ALLOWED_EARLIER = "Allowed earlier."
_NO_UNTIL_NOW = "It had expired, and was a no until now. Check that it still makes sense."
_IF_CUT_OFF = "If a restart cut your command off, nothing was done. Run it again."
_NOTHING_DONE = (
    "It had expired, so nothing was run or allowed. If you still need it, try it or ask again."
)


def exit_code(ask: Ask) -> int:
    if ask.ran and ask.ran.exit_code is not None:
        return ask.ran.exit_code
    return _EXIT_CODES.get(AskState.EXPIRED if ask.lapsed else ask.state, 0)


def outcome(ask: Ask) -> str:
    """What a blocked command prints."""
    answer = ask.answer
    if answer is None:
        return f"Ask {ask.id} is still open."
    if ask.ran:
        return ask.ran.output
    if answer.state is AskState.EXPIRED:
        if ask.lapsed or not ask.missed:
            return "Expired with no answer. Take it as a no."
        if not (ask.task or ask.agent):  # there is nobody to send a message to
            return f"Expired with no answer. `zero status {ask.id}` shows one that comes later."
        return "Expired with no answer. If your person answers later, you get a message."
    if answer.state is AskState.WITHDRAWN:
        return f"Withdrawn. {answer.text}".strip()
    if answer.state is AskState.DECLINED:
        return f"No. {answer.text}".strip()
    if ask.lapsed:
        note = _NO_UNTIL_NOW if ask.card.kind is AskKind.APPROVAL else _NOTHING_DONE
        return f"Yes. {answer.text}".strip() + f"\n{note}"
    if ask.card.kind is AskKind.PERMISSION:
        return f"Yes. {answer.text}".strip() + f"\n{_IF_CUT_OFF}"
    if ask.card.kind in GO_AHEADS:
        return f"Yes. {answer.text}".strip()
    if ask.card.kind is AskKind.QUESTIONS:
        pairs = zip(ask.card.parts, answer.parts, strict=False)
        lines = [f"{part.question} {', '.join(picked)}" for part, picked in pairs]
        more = answer.text not in ("", *(word for picked in answer.parts for word in picked))
        return "\n".join(lines + ([answer.text] if more else []))
    return answer.text


def remark(ask: Ask) -> str:
    """The words that came with the yes to a command, which its output has no place for."""
    words = ask.answer.text if ask.ran and ask.answer else ""
    return "" if words in ("", ALLOWED_EARLIER) else f"With their yes, your person said: {words}"


def heading(ask: Ask) -> str:
    """The line above the outcome, when it arrives as a message."""
    card = ask.card
    command = card.code if card.kind in (AskKind.RUN, AskKind.PERMISSION) else ""
    what = one_line(command or card.question, 200)
    if ask.ran:
        return f"Your command in ask {ask.id} ({what}) ended with exit code {ask.ran.exit_code}"
    if ask.state in (AskState.EXPIRED, AskState.WITHDRAWN):
        return f"Your ask {ask.id} ({what})"
    return f"Your person's {'late ' if ask.late else ''}answer to ask {ask.id} ({what})"
