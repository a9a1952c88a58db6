"""The window itself: its pages, its feed, and the actions that work anywhere."""

import asyncio
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.dom import DOMNode

from zero_hub.board.row_text import PRESSING
from zero_hub.relay.home import Home
from zero_hub.window import terminal_title
from zero_hub.window.base_window import BaseWindow
from zero_hub.window.board import BoardState
from zero_hub.window.computers import ComputerSwitcher
from zero_hub.window.connection import HubConnection, HubError, HubFeed
from zero_hub.window.model import TaskData
from zero_hub.window.pages.base import BasePage
from zero_hub.window.pages.inbox import InboxPage
from zero_hub.window.pages.task import TaskPage
from zero_hub.window.presence import Presence
from zero_hub.window.widgets import bars
from zero_hub.window.widgets.base import InWindow
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import fixed
from zero_hub.window.widgets.sidebar import Sidebar

if TYPE_CHECKING:
    from zero_hub.window.dialogs.task_pickers import TaskPickers

_TICK_SECONDS = 5


class WindowApp(BaseWindow):
    def __init__(self, connection: HubConnection, folder: str) -> None:
        super().__init__(connection, folder)
        self.computers = ComputerSwitcher(self, self._switch_hub)
        self.sidebar = Sidebar(self._tasks_closed)
        self.task_page = TaskPage(self.sidebar.rows)
        self.inbox = InboxPage(self.task_page.send, BlockList("card", "pane"))
        self.pages: dict[str, BasePage] = {"inbox": self.inbox, "tasks": self.task_page}
        self.page = "inbox"
        self._body = Container(self.sidebar, self.inbox, id="body")
        self._tabs = BlockList("tabs", "bar", focusable=False)
        self._status_line = BlockList("status", "bar", focusable=False)
        self._feed: HubFeed | None = None
        self._finishing = asyncio.Lock()
        self._opening = connection.env.get("ZERO_OPEN_TASK")
        self._presence = Presence(Path(Home.of(dict(connection.env)).data, "window-used"))
        self._untouched = True
        """Until the first key or click, or the first news, the window may choose its page."""

    @cached_property
    def task_pickers(self) -> "TaskPickers":
        from zero_hub.window.dialogs.task_pickers import TaskPickers

        return TaskPickers(self, self._show_new_task)

    @property
    def handlers(self) -> dict[str, object]:
        names = [*bars.page_names(self.keymap), "summary"]
        return {name: partial(self.show_page, name) for name in names}

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self._body, self._status_line)

    def on_mount(self) -> None:
        self.inbox.enter()
        self.redraw()
        self.call_after_refresh(self._finish)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent):
            await self._finish()
        if isinstance(event, events.Key | events.Paste | events.MouseDown):
            self._untouched = False
            self._presence.note()
        await super().on_event(event)

    async def _finish(self) -> None:
        """Add what the first paint can do without, and connect."""
        async with self._finishing:
            if self._feed is None:
                self.task_page.display = False
                mounted = self._body.mount(self.task_page)
                await self.inbox.finish()
                await mounted
                self.connect(self.connection, start=True)
                self.set_interval(_TICK_SECONDS, self._tick)
                self.computers.survey()

    def on_unmount(self) -> None:
        if self._feed:
            self._feed.close()

    def connect(self, connection: HubConnection, *, start: bool = False) -> None:
        """Show this hub, in place of any other."""
        if self._feed:
            self._feed.close()
        self.connection, self.board = connection, BoardState()
        self.task_page.turn_to(None)
        self.reload_drafts()  # each computer has its own
        self._feed = HubFeed(connection, ["feed", "board"], self._got, self._lost, start=start)
        self.redraw()

    def start_elsewhere(self, path: str) -> None:
        self.task_pickers.elsewhere(path)

    def show_task(self, key: str | None, *, write: bool = True) -> None:
        self.choose_task(key)
        self.turn_page("tasks", enter=write)

    def open_task(self, task: TaskData) -> None:
        self.task_page.turn_to(task)
        self.sidebar.rows.point(task.id)
        self.turn_page("tasks")

    def choose_task(self, key: str | None) -> None:
        self.task_page.turn_to(self.board.tasks.get(key or ""))
        self.sidebar.rows.point(key)

    async def show_page(self, name: str) -> None:
        if name not in self.pages:
            self.pages[name] = self._make_page(name)
            await self._body.mount(self.pages[name])
        if name == "tasks" and self.task_page.shown is None:
            self.show_task(next(iter(self.sidebar.rows.keys()), None))
        else:
            self.turn_page(name)

    def turn_page(self, name: str, *, enter: bool = True) -> None:
        if name != self.page:
            self.reload_drafts()
            self.pages[self.page].leave()
        self.page = name
        self._mark_reading()
        for key, page in self.pages.items():
            page.display = key == name
        self.sidebar.display = self.pages[name].with_sidebar
        if enter:
            self.pages[name].enter()
        else:
            self.pages[name].update()
            self.screen_stack[0].set_focus(self.sidebar.rows)
        self.redraw_bars()
        self._publish()

    def redraw(self, *, tasks: bool = True) -> None:
        if not self._mark_reading() and tasks:
            self.sidebar.update()
        self.pages[self.page].update()
        self.redraw_bars()
        self._publish()

    def redraw_bars(self) -> None:
        if not self.screen_stack:
            return
        board, focused = self.board, self.screen_stack[0].focused
        counts = {
            "inbox": len(board.asks),
            "following": sum(bool(f.trouble or f.stopped) for f in board.follows.values()),
        }
        tab = "tasks" if self.page == "changes" else self.page
        self._tabs.show([fixed("tabs", bars.Tabs(tab, counts, self.keymap))])
        nodes = focused.ancestors_with_self if focused else []
        hints = [hint for node in nodes if isinstance(node, InWindow) for hint in node.hints()]
        hints += [("new_task", "new"), ("switch_task", "switch"), ("help", "keys")]
        left = bars.connection_status(board, self.connection.computer, self.keymap)
        left.append(self.computers.waiting())
        if self.status_message:
            left = left[:2].append(self.status_message)
        self._status_line.show([fixed("status", bars.StatusLine(left, hints, self.keymap))])

    def reload_drafts(self) -> None:
        self.inbox.message_box.reload_draft()
        self.task_page.message_box.reload_draft()

    def keys_missed(self, at: float) -> None:
        self.inbox.answer_guard.disturb(at)
        self.task_page.ask_panel.answer_guard.disturb(at)

    def around_focus(self) -> list[DOMNode]:
        """With nothing focused, the page still gets the keys."""
        nodes = super().around_focus()
        return (
            nodes if len(self.screen_stack) > 1 or self.focused else [self.pages[self.page], *nodes]
        )

    async def do_inbox(self) -> None:
        shown = self.task_page.shown
        if self.page == "tasks" and shown and shown.asks:
            self.inbox.choose(shown.asks[0])
        await self.show_page("inbox")

    async def do_next_page(self) -> None:
        await self._step_page(1)

    async def do_previous_page(self) -> None:
        await self._step_page(-1)

    def do_new_task(self) -> None:
        self.task_pickers.new()

    def do_switch_task(self) -> None:
        self.task_pickers.switch()

    def do_switch_computer(self) -> None:
        self.computers.switch()

    def do_go_to_computer(self, name: str) -> None:
        self.computers.show(name)

    def do_close_task(self) -> None:
        if self.page == "tasks":
            self.sidebar.do_close_task()

    def do_close_clicked(self, task: str | None = None) -> None:
        self.pages[self.page].enter()  # the click has brought the focus to the sidebar
        self.sidebar.close_task(task or self.sidebar.rows.cursor, clicked=True)

    def do_next_urgent(self) -> None:
        keys = [task.id for task in self.board.by_urgency() if task.group in PRESSING]
        here = self.sidebar.rows.cursor if self.page == "tasks" else None
        if keys:
            self.show_task(keys[(keys.index(here) + 1) % len(keys) if here in keys else 0])
        else:
            self.say("No task needs you.")

    async def do_changes(self) -> None:
        if self.page == "changes" and self.task_page.shown:
            self.turn_page("tasks")
        elif self.page == "tasks" and self.task_page.shown:
            await self.show_page("changes")

    def do_details(self) -> None:
        if self.page == "tasks":
            self.task_page.toggle_details()

    def do_resume(self) -> None:
        if not (self.board.connected or self.connection.computer):
            self.work(self.run_command("hub", "start", said="The hub is running."))
        elif self.page == "tasks" and (task := self.task_page.shown):
            # The window's shell may be of another project than the task's.
            command = ["unpause"] if task.state == "paused" else ["resume", "--keep-env"]
            self.work(self.run_command(*command, task.id, said="Resumed."))

    def do_help(self) -> None:
        from zero_hub.window.dialogs.help import HelpDialog

        self.open(HelpDialog(self.keymap))

    async def do_cancel(self) -> None:
        task = self.task_page.shown if self.page == "tasks" else None
        if selected := self.screen.get_selected_text():
            self.copy(selected)
            self.clear_selection()
        elif task and self.board.connected and self.task_page.in_turn:
            self.say("Interrupting…")
            self.work(self.run_command("interrupt", task.id, said="Interrupted."))
        else:
            await self.do_quit()

    def _make_page(self, name: str) -> BasePage:
        from zero_hub.window.changes.page import ChangesPage
        from zero_hub.window.pages import following, integrations, plugin_page, settings, summary

        own: dict[str, Callable[[], BasePage]] = {
            "changes": lambda: ChangesPage(lambda: self.task_page.shown),
            "summary": lambda: summary.SummaryPage(self._presence.away_since),
            "following": following.FollowingPage,
            "integrations": integrations.IntegrationsPage,
            "settings": settings.SettingsPage,
        }
        return own[name]() if name in own else plugin_page.PluginPage(self.keymap.pages[name])

    async def _step_page(self, by: int) -> None:
        names = bars.page_names(self.keymap)
        here = names.index(self.page) if self.page in names else 0  # its plugin may have gone
        await self.show_page(names[(here + by) % len(names)])
        if self.page == "tasks":  # in the composer, the key that brought us here would be typed
            self.screen.set_focus(self.sidebar.rows)

    def _switch_hub(self, connection: HubConnection) -> None:
        self.connect(connection, start=not connection.computer)
        self.turn_page("inbox")

    def _show_new_task(self, task: TaskData) -> None:
        self.board.tasks.setdefault(task.id, task)  # the feed may not have brought it yet
        self.sidebar.update()
        self.show_task(task.id)

    def _tasks_closed(self, closed: list[str], nearest: str | None) -> None:
        if (shown := self.task_page.shown) and shown.id in closed:
            self.choose_task(nearest)
            self.redraw()

    def _got(self, update: Any, first: bool) -> None:
        problem = self.board.problem
        self.board.apply(update, first)
        if "settings" in update:
            self.apply_preferences(self.board.preferences, self.board.pages)
        if self.board.problem not in ("", problem):
            self.show_error(f"The earlier settings stay in force. {self.board.problem}")
        self.redraw(tasks=first or "tasks" in update)
        if self._opening in self.board.tasks:
            self.show_task(self._opening, write=False)
        elif first and self.page == "tasks" and self.task_page.shown is None:
            self.show_task(next(iter(self.sidebar.rows.keys()), None))
        elif self._untouched and self._presence.away_since and self.board.tasks:
            self.work(self.show_page("summary"), keys_wait=True)
        if self._untouched:
            self._presence.note()
        self._opening, self._untouched = None, False

    def _mark_reading(self) -> bool:
        """Tell the sidebar which conversation is in view, and say whether that changed it."""
        shown = self.task_page.shown if self.page == "tasks" else None
        if changed := self.sidebar.reading != (reading := shown.id if shown else None):
            self.sidebar.reading = reading
            self.sidebar.update()
        return changed

    def _lost(self, error: HubError) -> None:
        why = "It has stopped. The window connects again as soon as it is back."
        why = why if error.absent else str(error)
        if why != self.board.trouble:
            self.board.connected, self.board.trouble = False, why
            self.say("")  # or the last good news would hide this
            self.redraw()

    def _tick(self) -> None:
        self.sidebar.tick()
        self.pages[self.page].tick()
        self.computers.survey()

    def _publish(self) -> None:
        self.publish(terminal_title.most_urgent(self.board, self.sidebar.rows.cursor))
