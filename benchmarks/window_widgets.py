"""The window's own list, keys and undo beside Textual's, to see if they are still needed."""

import asyncio
import statistics
import time
from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.events import Key
from textual.widget import Widget
from textual.widgets import OptionList, TextArea

from benchmarks.harness import report
from benchmarks.window import ANSWER
from zero_hub.window.render.markdown import Markdown
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock


async def _cpu_to_show(widget: Widget, fill: Callable[[int], object]) -> float:
    """The median CPU time to replace what a list holds, and paint it."""
    app, times = App[None](), []
    async with app.run_test(size=(140, 42)) as pilot:
        widget.styles.height = "100%"
        await app.mount(widget)
        for turn in range(5):
            start = time.process_time()
            fill(turn)
            await pilot.pause(0)
            app.screen._compositor.render_strips()
            times.append(time.process_time() - start)
    return statistics.median(times)


async def _lists(what: str, count: int, draw: Callable[[str], Text | Markdown]) -> None:
    ours, theirs = BlockList("ours"), OptionList()

    def texts(turn: int) -> list[str]:
        return [f"{turn} {number}" for number in range(count)]

    own = await _cpu_to_show(
        ours, lambda turn: ours.show([ListBlock(text, partial(draw, text)) for text in texts(turn)])
    )
    other = await _cpu_to_show(theirs, lambda turn: theirs.set_options(map(draw, texts(turn))))
    report(f"{what}, in an OptionList", f"{other / own:.1f} × ({other * 1000:.0f} ms of CPU)")


async def _bindings(*, priority: bool) -> None:
    sent = []

    class Chat(App[None]):
        BINDINGS = [Binding("f9", "send", priority=priority)]

        def compose(self) -> ComposeResult:
            yield TextArea()

        def action_send(self) -> None:
            sent.append(self.query_one(TextArea).text)
            self.query_one(TextArea).clear()

    async with Chat().run_test() as pilot:
        for _ in range(20):
            for key in [*"one", "f9", *"two"]:
                pilot.app.post_message(Key(key, None))
            await pilot.pause()
            pilot.app.query_one(TextArea).clear()
    wrong = sum(text != "one" for text in sent)
    report(f"Wrong messages from a burst of keys, {priority=}", f"{wrong} of {len(sent)}")


async def _undo() -> None:
    app, area = App[None](), TextArea("old")
    area.styles.height, area.styles.max_height = "auto", 10
    async with app.run_test() as pilot:
        await app.mount(area)
        area.focus().select_all()
        await pilot.press(*"new")
        report("Undo steps for a word typed over a selection", str(len(area.history.undo_stack)))
        area.insert("A line\n" * 30)
        await pilot.pause()
        try:
            area.undo()
            outcome = "works"
        except ValueError:
            outcome = "raises ValueError"
        report("Undoing a paste that made a TextArea scroll", outcome)


def run() -> None:
    asyncio.run(_lists("500 tasks", 500, Text))
    for count in (60, 600):
        asyncio.run(_lists(f"{count} answers", count, lambda text: Markdown(f"{text} {ANSWER}")))
    for priority in (False, True):
        asyncio.run(_bindings(priority=priority))
    asyncio.run(_undo())
