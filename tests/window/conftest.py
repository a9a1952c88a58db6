import asyncio
import time

import pytest
from textual import events
from textual.keys import _character_to_key

from zero_hub.api import Batch, Source, Trouble, hookimpl
from zero_hub.window import key_dispatch, terminal_app
from zero_hub.window.app import WindowApp
from zero_hub.window.connection import HubConnection


class Person:
    """Someone at a window that Textual's pilot runs. It moves only during these calls."""

    def __init__(self, window, size):
        self.window = window
        self.escapes = []
        window._to_terminal = self.escapes.append
        self._runner = asyncio.Runner()
        self._session = window.run_test(size=size, notifications=True)
        self.pilot = self._runner.run(self._session.__aenter__())

    def leave(self):
        if self._session:
            session, self._session = self._session, None
            with self._runner:
                self._runner.run(session.__aexit__(None, None, None))

    def do(self, action):
        async def done():
            result = action()
            await self.pilot.pause(0)
            return result

        return self._runner.run(done())

    def press(self, *keys, at=None):
        """Type, and wait until each key has been dealt with."""
        self.type_ahead(*keys, at=at)
        self._settle()

    def type_ahead(self, *keys, at=None):
        """All at once, as from a fast typist; `at` is when, on the monotonic clock."""
        for key in keys:
            event = (
                events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None)
            )
            event.time = at or event.time
            self._post(event)
        self.do(lambda: None)

    def _settle(self):
        if not self.window.keyboard.idle and self.window.return_code is None:
            self.until(lambda: self.window.keyboard.idle)
            self.do(lambda: None)

    def _post(self, event):
        self._runner.get_loop().call_soon(self.window.post_message, event)

    def answer(self, *keys):
        """Press each key once the card has stood still for long enough."""
        for key in keys:
            self.press(key, at=max(time.monotonic(), self.window.inbox.answer_guard.keys.armed_at))

    def paste(self, text):
        self.do(lambda: self.window.post_message(events.Paste(text)))

    def click(self, words, *, after=""):
        """Click on some words, in the first row that has them after `after`."""
        rows = self.see(words).splitlines()
        y, row = next(
            (y, r) for y, r in enumerate(rows) if after in r and words in r[r.index(after) :]
        )
        self._runner.run(self.pilot.click(offset=(row.index(words, row.index(after)), y)))
        self._settle()

    def drag_over(self, words):
        y, row = next((y, r) for y, r in enumerate(self.see(words).splitlines()) if words in r)
        start, end = (row.index(words), y), (row.index(words) + len(words) - 1, y)
        self._runner.run(self.pilot.mouse_down(offset=start))
        self._runner.run(self.pilot.hover(offset=end))
        self._runner.run(self.pilot.mouse_up(offset=end))

    def until(self, found):
        async def waited():
            deadline = time.monotonic() + 30
            while not (value := found()):
                assert self.window._exception is None
                assert time.monotonic() < deadline, self._screen()
                await asyncio.sleep(0.02)
            return value

        return self._runner.run(waited())

    def see(self, *words):
        return self.until(lambda: all(map((text := self._screen()).__contains__, words)) and text)

    def lose_sight_of(self, words):
        self.until(lambda: words not in self._screen())

    def open_task(self, task):
        self.until(lambda: task in self.window.board.tasks)
        self.do(lambda: self.window.show_task(task))
        self.until(lambda: self.window.task_page.conversation.loaded)

    def strips(self):
        return self.do(self.window.screen._compositor.render_strips)

    @property
    def typed(self):
        return self.window.focused.text

    def _screen(self):
        return "\n".join(strip.text for strip in self.window.screen._compositor.render_strips())


class Shop(Source):
    """A plugin whose events and trouble a test sets."""

    def __init__(self):
        self.events, self.broken = [], False

    def claim(self, target):
        return target if target.startswith("shop:") else None

    def poll(self, topic, cursor, ctx):
        if self.broken:
            raise Trouble("The key is wrong.", "Make another.")
        return Batch(list(self.events), "1", detail="90 requests left", trust_scope="the shop")

    @hookimpl
    def zero_sources(self):
        return [self]


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def hub(start_hub, shop):
    return start_hub({"shop": shop})


@pytest.fixture
def sit(hub, monkeypatch):
    """`sit()` opens a window on the hub, and waits until it is connected."""
    people = []
    for name in ("_SAY_SECONDS", "_ERROR_SECONDS", "_LEAVE_SECONDS"):
        monkeypatch.setattr(terminal_app, name, 600)  # so that a slow machine misses nothing
    monkeypatch.setattr(key_dispatch, "CONFIRM_SECONDS", 0.02)  # keys here bring their own times

    def sit_down(size=(124, 32), folder=None, computer="", env=None):
        launch = str(hub.folder) if folder is None else folder
        person = Person(WindowApp(HubConnection(hub.env | (env or {}), computer), launch), size)
        people.append(person)
        person.until(lambda: person.window.board.connected or person.window.board.trouble)
        return person

    yield sit_down
    for person in people:
        person.leave()
