"""One task's conversation, kept up to date, with earlier pages fetched on the way up."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any

import msgspec

from zero_hub.window.connection import HubFeed
from zero_hub.window.model import ConversationChunk, EntryData, MessageData, TaskData
from zero_hub.window.render import empty_states, transcript
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed

_CALLS_SHOWN = 4
_NEW = (
    "Nothing has been said yet.",
    "Tell the agent what to do in the box below.",
    ("/", "Commands: attach a file, change the folder"),
    ("@", "Name a profile"),
)


class ConversationList(BlockList):
    def __init__(self) -> None:
        super().__init__("conversation", "pane", tail=True)
        self.clicked = self._toggle
        self.reached_top = self._want_earlier
        self.queue_changed: Callable[[tuple[MessageData, ...]], object] = lambda queue: None
        self.entries: dict[int, EntryData] = {}
        self.loaded = False
        self._task_id: str | None = None
        self._feed: HubFeed | None = None
        self._more = self._fetching = self._working = False
        self._draft = self._folder = ""
        self._unfolded: set[str] = set()
        self._settled: list[ListBlock] = []

    def hints(self) -> Hints:
        return [("open", "fold"), ("yank", "copy"), ("back", "back")]

    def turn_to(self, task: TaskData | None) -> None:
        self.stop_reading()
        self._task_id, self._folder = (task.id, task.folder) if task else (None, "")
        self.entries, self.loaded, self._draft = {}, False, ""
        self._more, self._settled, self._unfolded = False, [], set()
        self.show([], afresh=True)
        self.queue_changed(())

    def read(self) -> None:
        if self._task_id and not self._feed:
            argv = ["feed", "conversation", self._task_id]
            self._feed = HubFeed(self.window.connection, argv, self._got)

    def stop_reading(self) -> None:
        """The hub takes all that it has sent until now as seen by the person."""
        if self._feed:
            self._feed.close()
        self._feed = None

    def set_working(self, working: bool) -> None:
        if working != self._working:
            self._working = working
            self._show()

    def on_unmount(self) -> None:
        self.stop_reading()

    def do_open(self) -> None:
        if self.cursor:
            self._toggle(self.cursor)

    def do_yank(self) -> None:
        if (
            self.cursor
            and self.cursor.isdecimal()
            and (shown := self.entries.get(int(self.cursor)))
        ):
            call = shown.call
            self.window.copy(f"{call.input}\n{call.output or ''}" if call else shown.text)

    def _got(self, data: Any, first: bool) -> None:
        page = msgspec.convert(data, ConversationChunk)
        joins = bool(page.entries) and page.entries[0].id in self.entries
        if (first or page.more) and not joins:
            self.entries, self._more = {}, page.more
        ended = [each for each in page.ended if each.id in self.entries]
        self.entries |= {each.id: each for each in [*ended, *page.entries]}
        self._draft, self.loaded = page.draft, True
        self._show(rebuild=first or bool(ended or page.entries))
        if page.queue is not None:
            self.queue_changed(page.queue)

    def _want_earlier(self) -> None:
        if self._more and self._task_id and not self._fetching:
            self._fetching = True
            self.window.work(self._fetch_earlier(self._task_id, next(iter(self.entries))))

    async def _fetch_earlier(self, task: str, before: int) -> None:
        try:
            data = await self.window.connection.call(
                "feed", "conversation", task, f"--before={before}"
            )
        finally:
            self._fetching = False
        if next(iter(self.entries), None) == before:
            page = msgspec.convert(data, ConversationChunk)
            self.entries = {each.id: each for each in page.entries} | self.entries
            self._more = page.more
            self._show(rebuild=True)

    def _toggle(self, key: str) -> None:
        self._unfolded ^= {key}
        self._show(rebuild=True)
        self.point(key if self.holds(key) else key.removeprefix("calls "))

    def _show(self, *, rebuild: bool = False) -> None:
        if rebuild:
            self._settled = self._blocks()
        blocks = list(self._settled)
        if self.loaded and (self._draft or self._working):
            blocks.append(
                ListBlock("draft", partial(transcript.draft, self._draft, self._working), False)
            )
        self.show(blocks or ([fixed("new", empty_states.advice(*_NEW))] if self.loaded else []))

    def _blocks(self) -> list[ListBlock]:
        blocks: list[ListBlock] = []
        for calls, grouped in groupby(self.entries.values(), lambda each: each.call is not None):
            run = list(grouped)
            gap, key = bool(blocks), f"calls {run[0].id}"
            if calls and len(run) > _CALLS_SHOWN + 1 and key not in self._unfolded:
                hidden, run = run[:-_CALLS_SHOWN], run[-_CALLS_SHOWN:]
                failed = sum(bool(each.call and each.call.failed) for each in hidden)
                blocks.append(
                    ListBlock(key, partial(transcript.earlier_calls, len(hidden), failed, gap))
                )
                gap = False
            for each in run:
                unfolded = str(each.id) in self._unfolded
                blocks.append(
                    ListBlock(
                        str(each.id), partial(transcript.entry, each, unfolded, gap, self._folder)
                    )
                )
                gap = not calls
        return blocks
