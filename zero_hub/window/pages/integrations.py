"""Each service and agent that a plugin gives: its health, token, quota and events."""

from functools import partial

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.plurals import counted
from zero_hub.window.model import Follow, Shown
from zero_hub.window.pages.recent_events import WithEvents
from zero_hub.window.render.primitives import Spread, facts, heading, line, span
from zero_hub.window.render.tasks import health
from zero_hub.window.widgets.blocks import Block, fixed

_GAUGE_CELLS = 12


class Limit(msgspec.Struct, frozen=True):
    name: str
    used: float
    resets_at: float | None = None


class Integration(Shown, frozen=True):
    name: str
    ok: bool
    health: str
    sources: tuple[str, ...]
    providers: tuple[str, ...]
    tokens: dict[str, bool]
    limits: tuple[Limit, ...]

    @property
    def section(self) -> str:
        return "Services" if self.sources else "Agents" if self.providers else "Other plugins"


class IntegrationsPage(WithEvents):
    def __init__(self) -> None:
        super().__init__("Integrations")
        self._all: dict[str, Integration] = {}

    async def fetch(self) -> None:
        await super().fetch()
        data = await self.window.connection.call("feed", "integrations")
        found = msgspec.convert(data["integrations"], list[Integration])
        self._all = {each.name: each for each in found}

    def listed(self) -> list[Block]:
        blocks: list[Block] = []
        for section in ("Services", "Agents", "Other plugins"):
            if found := [each for each in self._all.values() if each.section == section]:
                found.sort(key=lambda each: (not self._follows(each), each.name))
                title = Group(*([Text()] if blocks else []), heading(section))
                blocks.append(fixed(f" {section}", title))
                blocks += [
                    Block(e.name, partial(Spread, Text(e.name), self._standing(e))) for e in found
                ]
        return blocks

    def in_full(self, key: str) -> list[Block]:
        shown, now = self._all[key], self.window.board.now()
        follows = list({each.topic: each for each in self._follows(shown)}.values())
        self.full.border_title = Text(shown.name)
        about = facts(
            ("Plugin", Text("✓ loaded", "green") if shown.ok else Text(shown.health, "red")),
            *(
                (
                    "Token",
                    f"{name} is set" if there else f"none given; `zero auth {name}` stores one",
                )
                for name, there in shown.tokens.items()
            ),
            *(("Status", detail) for detail in list(dict.fromkeys(f.detail for f in follows))[:3]),
            *((limit.name, _gauge(limit, now)) for limit in shown.limits),
        )
        blocks = [fixed("about", about)]
        if follows:
            blocks.append(fixed("follows", Group(Text(), heading("Following"))))
            blocks += [Block(f"topic {f.topic}", partial(_topic, f), False) for f in follows]
        events = [each for each in self.happenings if each.source in shown.sources]
        return blocks + self.events(events) if shown.sources else blocks

    def _follows(self, shown: Integration) -> list[Follow]:
        return [each for each in self.window.board.follows.values() if each.source in shown.sources]

    def _standing(self, shown: Integration) -> Text:
        follows = self._follows(shown)
        if not shown.ok:
            return Text("✗ fault", "red")
        if ailing := sum(bool(each.trouble or each.stopped) for each in follows):
            return Text(f"✗ {ailing} in trouble", "red")
        if shown.limits:
            return Text(f"{max(limit.used for limit in shown.limits):.0%} used", "dim")
        return Text(f"✓ {counted(len(follows), 'follow')}", "green") if follows else Text()


def _topic(follow: Follow) -> RenderableType:
    why = [Text(follow.trouble, "red")] if follow.trouble else []
    return Group(Spread(Text(follow.topic), health(follow)), *why)


def _gauge(limit: Limit, now: float) -> Text:
    full = round(min(max(limit.used, 0), 1) * _GAUGE_CELLS)
    resets = f" · resets in {span(limit.resets_at - now)}" if limit.resets_at else ""
    return line(
        ("━" * full, "red" if limit.used > 0.85 else "green"),
        ("─" * (_GAUGE_CELLS - full), "dim"),
        f" {limit.used:.0%}",
        (resets, "dim"),
    )


PAGE = IntegrationsPage
