"""Tasks, asks and follows: all of them once, then only the differences."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NoReturn

import msgspec
from msgspec.structs import asdict

from zero_hub.api import Caller, Result
from zero_hub.asks.cards import wants_words
from zero_hub.asks.model import FROM_HUB, GO_AHEADS, Ask
from zero_hub.asks.view import verbs, view, words_meaning
from zero_hub.budgets.ledger import Ledger
from zero_hub.clock import Changes
from zero_hub.commands.follows.follow import follow_row
from zero_hub.follows.model import Follows
from zero_hub.follows.poller import Poller
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.operations.board import Board

GAP_SECONDS = 0.02  # so that a busy hub does not spend its time on a window
_SLOW_SECONDS = 2  # a follow's health and the settings file change with no signal


@dataclass
class BoardFeed:
    board: Board
    follows: Follows
    poller: Poller
    breaker: LoopBreaker
    changes: Changes
    ledger: Ledger
    pages: list[dict[str, object]]
    _shown: dict[str, Mapping[str, object]] = field(default_factory=dict)

    async def run(self, caller: Caller) -> NoReturn:
        clock = self.board.clock
        while True:
            if await self.board.config.refresh():
                self.changes.fire()
            seen = self.changes.count
            if update := self._update():
                await caller.emit(Result({"now": clock.now(), **update}))
                await asyncio.sleep(GAP_SECONDS)
            if seen == self.changes.count:
                await self.changes.wait(clock.now() + _SLOW_SECONDS)
            else:
                await asyncio.sleep(GAP_SECONDS)

    def _update(self) -> dict[str, object]:
        board, config = self.board, self.board.config
        tasks = board.tasks.unarchived()
        present: dict[str, Mapping[str, object]] = {
            "tasks": {row.id: row for row in board.rows(tasks)},
            "turns": {
                task.id: "interrupted" if task.interrupted else "running"
                for task in tasks
                if task.interrupted or board.activity.busy(task.id)
            },
            "asks": {a.id: _card(a) for a in [*board.inbox.open_asks(), *board.inbox.missed()]},
            "follows": {
                f"{follow.task} {follow.topic}": follow_row(follow, self.poller, self.breaker)
                for follow in self.follows.all()
            },
            "cost": {"today": asdict(self.ledger.today()) | {"cap": config.core.budget.day}},
            "settings": {
                "window": config.core.window,
                "problem": str(config.problem or ""),
                "pages": self.pages,
            },
        }
        update: dict[str, object] = {
            name: differences(self._shown.get(name, {}), now)
            for name, now in present.items()
            if now != self._shown.get(name)
        }
        self._shown = present
        return update


def differences(old: Mapping[str, object], new: Mapping[str, object]) -> dict[str, object]:
    """The values that are new or changed, and None for each that has gone."""
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    return changed | dict.fromkeys(old.keys() - new.keys())


def _card(ask: Ask) -> dict[str, object]:
    return {
        **msgspec.to_builtins(view(ask)),
        "verbs": verbs(ask) if ask.card.kind in GO_AHEADS else (),
        "wordsMeaning": words_meaning(ask.card),
        "fromHub": ask.card.kind in FROM_HUB,
        "wordy": list(filter(wants_words, ask.card.options)),
    }
