"""What a tap or a typed message from the person's phone does."""

import re
from dataclasses import dataclass

from zero_hub import limits
from zero_hub.api import InvalidInput, ZeroError, one_line, plain
from zero_hub.api.agents import Answer, AskState, Card
from zero_hub.asks.cards import answer_to
from zero_hub.asks.model import GO_AHEADS, Ask
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.text_checks import check_text
from zero_hub.notifications.card_layout import ALWAYS, NO, YES, fit, outcome
from zero_hub.notifications.channels import Channels
from zero_hub.notifications.delivery import BURST
from zero_hub.notifications.notices import MORE, WORKS, NoticeBuilder
from zero_hub.notifications.outbox import Outbox, OutboxEntry, Stage
from zero_hub.notifications.pairings import Credentials, Pairings
from zero_hub.notifications.reports import Reports
from zero_hub.notifications.routes import Route
from zero_hub.operations.asks import AskOperations
from zero_hub.operations.send import MessageSender
from zero_hub.store.backlog import is_unwritable
from zero_hub.store.database import Store
from zero_hub.tasks.repository import Tasks

_HELP = (
    "Reply to a card to answer it, or to any message about a task to write to that task. "
    "Send /board for your tasks, and /summary for what happened."
)
_UNCHANGED = "Nothing changed: that card is no longer open."
_BARE_ANSWER = re.compile(r"(y|yes|n|no|ok|\d+)\W*", re.IGNORECASE)
_WATCHED_FOR_REPLIES = 20


@dataclass
class PhoneReplies:
    store: Store
    secrets: Secrets
    tasks: Tasks
    asks: AskOperations
    sender: MessageSender
    pairings: Pairings
    outbox: Outbox
    notices: NoticeBuilder
    channels: Channels
    reports: Reports

    def tapped(self, route: Route, sender: str, value: str) -> str:
        paired = self.pairings.get(route.name)
        if not (route.channel and paired and self.pairings.is_paired(route.name, sender)):
            return ""
        if not (button := self.pairings.read_button(route.name, value)):
            return "" if paired.anonymous else "Nothing changed: that button is no longer good."
        try:
            done = self._press(route, *button)
        except ZeroError as error:
            return self._refusal(route, error)
        return self._fitted(route, done) if route.channel.confirms_taps else ""

    async def received(self, route: Route, sender: str, text: str, key: str, reply_to: str) -> str:
        name = route.name
        if sender and self.pairings.is_code(name, text):
            self.channels.turn_on(route, Credentials(sender))
            self.pairings.remember(name, key)
            return f"Paired. {_HELP}"
        paired = self.pairings.get(name)
        if not paired or paired.anonymous or not self.pairings.is_paired(name, sender):
            return ""  # only a button's value proves who an anonymous sender is
        if key in self.pairings.progress_of(name).seen:
            return ""
        word = text.strip().lower()
        word = word if reply_to else f"/{word.removeprefix('/')}"
        if report := {"/board": self.reports.tasks, "/summary": self.reports.summary}.get(word):
            self.pairings.remember(name, key)
            return self._fitted(route, report())
        try:
            with self.store.transaction():
                self.pairings.remember(name, key)
                return self._fitted(route, self._reply(route, text, reply_to))
        except ZeroError as error:
            refusal = self._refusal(route, error)
            self.pairings.remember(name, key)
            return refusal

    def open_receipts(self, route: Route) -> list[str]:
        sent = [each for each in self.outbox.of(route) if each.receipt and (each.ask or each.task)]
        sent.sort(key=lambda entry: (entry.stage is not Stage.SHOWN, -entry.sent))
        shown = sum(entry.stage is Stage.SHOWN for entry in sent)
        return [entry.receipt for entry in sent[: max(shown, _WATCHED_FOR_REPLIES)]]

    def answer(self, ask_id: str, text: str, option: int | None, yes: bool, no: bool) -> None:
        card = self.asks.inbox.get(ask_id).card
        self.asks.close(ask_id, answer_to(card, self._words(text), option=option, yes=yes, no=no))

    def write(self, task: str, text: str) -> None:
        self.sender.send(self.tasks.find(task), text, None)

    def _press(self, route: Route, key: str, choice: str) -> str:
        entry = self.outbox.get(key)
        if choice == MORE:
            return self._call_for_cards(route)
        if choice == WORKS and entry and not entry.outcome:
            self.outbox.change(key, outcome=(works := "Your tap reached the hub."))
            return works
        self.asks.expire_due()
        ask = self.notices.ask_of(entry) if entry else None
        if ask is None or ask.answer:
            raise self._unchanged(ask)
        layout = self.notices.layout(route, ask)
        if choice not in layout.choices:
            raise InvalidInput(f"Nothing changed. {layout.no_yes}")
        if choice in (YES, NO, ALWAYS):
            given = answer_to(ask.card, yes=choice == YES, no=choice == NO, always=choice == ALWAYS)
        elif ask.card.parts:
            label = ask.card.parts[0].options[int(choice) - 1]
            given = answer_to(ask.card, label)
        else:
            given = answer_to(ask.card, option=int(choice))
        return outcome(self.asks.close(ask.id, given), self.secrets.redact)

    def _call_for_cards(self, route: Route) -> str:
        gathered = [entry for entry in self.outbox.of(route) if entry.stage is Stage.GATHERED]
        if not gathered:
            raise InvalidInput("There are no more cards to send.")
        for entry in gathered[:BURST]:
            self.outbox.change(entry.id, stage=Stage.WAITING, wanted=True)
        return f"Sending {len(gathered[:BURST])} of {len(gathered):,}."

    def _reply(self, route: Route, text: str, reply_to: str) -> str:
        if not text.strip():
            return "That was not passed on. Zero takes only text that you type."
        entries = reversed(self.outbox.of(route))
        entry = next((each for each in entries if reply_to and each.receipt == reply_to), None)
        if entry is None or not (entry.ask or entry.task):
            return _HELP
        self.asks.expire_due()
        text, ask = self._words(text), self.notices.ask_of(entry)
        if ask and (ask.answer is None or (ask.missed and not ask.lapsed)):
            given = _typed_answer(ask.card, text)
            is_yes = ask.card.kind in GO_AHEADS and given.state is AskState.ANSWERED
            if is_yes and (why := self.notices.layout(route, ask).no_yes):
                raise InvalidInput(f"Nothing changed. {why}")
            return outcome(self.asks.close(ask.id, given), self.secrets.redact)
        return self._write_about(entry, ask, text)

    def _write_about(self, entry: OutboxEntry, ask: Ask | None, text: str) -> str:
        """A bare yes to a card that has ended could be taken for a yes to something else."""
        if entry.ask and (not entry.task or _BARE_ANSWER.fullmatch(text)):
            raise self._unchanged(ask)
        task = self.tasks.get(entry.task or "")
        if task is None:
            raise InvalidInput("Nothing was sent: that task has been deleted.")
        check_text(text)
        about = f"(In reply to ask {entry.ask}, which had ended.)\n" if entry.ask else ""
        self.sender.send(task, about + text, None)
        return f"Sent to {one_line(task.label, 60)}."

    def _unchanged(self, ask: Ask | None) -> InvalidInput:
        return InvalidInput(
            f"{_UNCHANGED} {outcome(ask, self.secrets.redact) if ask else ''}".strip()
        )

    def _words(self, text: str) -> str:
        text = text.strip()
        return text and self.secrets.redact(check_text(text, limits.MESSAGE_CHARACTERS, "answer"))

    def _refusal(self, route: Route, error: ZeroError) -> str:
        """On a full disk the channel reads the answer again. Any other error would recur."""
        if is_unwritable(error):
            raise error
        return self._fitted(route, error.message)

    def _fitted(self, route: Route, text: str) -> str:
        assert route.channel
        return fit(plain(self.secrets.redact(text)), route.channel.text_limit)


def _typed_answer(card: Card, text: str) -> Answer:
    """On a card of several questions, each line answers one, in words or by options' numbers."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if not card.parts or len(lines) != len(card.parts):
        return answer_to(card, text)
    parts = []
    for part, line in zip(card.parts, lines, strict=True):
        options = {str(number): option for number, option in enumerate(part.options, 1)}
        numbers = line.replace(",", " ").split() if part.multiple else [line]
        is_pick = line not in part.options and all(number in options for number in numbers)
        parts.append([options[number] for number in numbers] if is_pick else [line])
    return answer_to(card, parts=parts)
