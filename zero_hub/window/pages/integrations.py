"""The Integrations page: each plugin's health, token, quota and events."""

from functools import partial

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.board.row_text import short_duration
from zero_hub.plurals import counted
from zero_hub.window.model import FollowData, HubData
from zero_hub.window.pages.recent_events import EventListPage
from zero_hub.window.render.primitives import SplitRow, facts, line
from zero_hub.window.render.tasks import health
from zero_hub.window.widgets.blocks import ListBlock, fixed, section

_GAUGE_CELLS = 12


class LimitData(msgspec.Struct, frozen=True):
    name: str
    used: float
    resets_at: float | None = None


class IntegrationData(HubData, frozen=True):
    name: str
    ok: bool
    health: str
    sources: tuple[str, ...]
    providers: tuple[str, ...]
    tokens: dict[str, bool]
    limits: tuple[LimitData, ...]

    @property
    def section(self) -> str:
        return "Services" if self.sources else "Agents" if self.providers else "Other plugins"


class IntegrationsPage(EventListPage):
    def __init__(self) -> None:
        super().__init__("Integrations")
        self._all: dict[str, IntegrationData] = {}

    async def fetch(self) -> None:
        await super().fetch()
        data = await self.window.connection.call("feed", "integrations")
        found = msgspec.convert(data["integrations"], list[IntegrationData])
        self._all = {each.name: each for each in found}

    def listed(self) -> list[ListBlock]:
        blocks: list[ListBlock] = []
        for name in ("Services", "Agents", "Other plugins"):
            if found := [each for each in self._all.values() if each.section == name]:
                found.sort(key=lambda each: (not self._follows(each), each.name))
                blocks.append(section(name, gap=bool(blocks)))
                blocks += [
                    ListBlock(e.name, partial(SplitRow, Text(e.name), self._summary(e)))
                    for e in found
                ]
        return blocks

    def detail(self, key: str) -> list[ListBlock]:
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
            blocks.append(section("Following"))
            blocks += [ListBlock(f"topic {f.topic}", partial(_topic, f), False) for f in follows]
        events = [each for each in self.recent_events if each.source in shown.sources]
        return blocks + self.events(events) if shown.sources else blocks

    def _follows(self, shown: IntegrationData) -> list[FollowData]:
        return [each for each in self.window.board.follows.values() if each.source in shown.sources]

    def _summary(self, shown: IntegrationData) -> Text:
        follows = self._follows(shown)
        if not shown.ok:
            return Text("✗ fault", "red")
        if ailing := sum(bool(each.trouble or each.stopped) for each in follows):
            return Text(f"✗ {ailing} in trouble", "red")
        if shown.limits:
            return Text(f"{max(limit.used for limit in shown.limits):.0%} used", "dim")
        return Text(f"✓ {counted(len(follows), 'follow')}", "green") if follows else Text()


def _topic(follow: FollowData) -> RenderableType:
    why = [Text(follow.trouble, "red")] if follow.trouble else []
    return Group(SplitRow(Text(follow.topic), health(follow)), *why)


def _gauge(limit: LimitData, now: float) -> Text:
    full = round(min(max(limit.used, 0), 1) * _GAUGE_CELLS)
    resets = f" · resets in {short_duration(limit.resets_at - now)}" if limit.resets_at else ""
    return line(
        ("━" * full, "red" if limit.used > 0.85 else "green"),
        ("─" * (_GAUGE_CELLS - full), "dim"),
        f" {limit.used:.0%}",
        (resets, "dim"),
    )
