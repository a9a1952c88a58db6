"""Closing a task. It can be brought back, but what it follows and asks cannot."""

from typing import TYPE_CHECKING

from zero_hub.plurals import counted
from zero_hub.window.board import Board
from zero_hub.window.dialogs.prompts import confirm

if TYPE_CHECKING:
    from zero_hub.window.app import Window


def close(window: "Window", key: str, *, clicked: bool) -> None:
    def go_on() -> None:
        window.work(_archive(window, key))

    if lost := _losses(window.board, key, with_turns=not clicked):
        confirm(window, f"Close {window.board.name(key)}?", f"This ends {lost}.", go_on)
    else:
        go_on()


def _losses(board: Board, key: str, *, with_turns: bool) -> str:
    """A click on ✕ is aimed at stopping a turn. Delete or Ctrl+W may have been meant for a box."""
    team = board.team(key)
    counts = {
        "running turn": sum(board.in_turn(each) for each in team) if with_turns else 0,
        "open ask": sum(ask.task in team for ask in board.asks.values()),
        "follow": sum(follow.task in team for follow in board.follows.values()),
    }
    return ", ".join(counted(count, thing) for thing, count in counts.items() if count)


async def _archive(window: "Window", key: str) -> None:
    order, name = window.sidebar.rows.keys(), window.board.name(key)
    gone = (await window.connection.call("archive", key))["archived"]
    window.say(f"Closed {name}. {window.keymap.label('switch_task')} brings it back.")
    if (shown := window.task_page.shown) and shown.id in gone:
        place = order.index(key) if key in order else 0
        nearest_first = order[place:] + order[:place][::-1]
        window.choose_task(next((each for each in nearest_first if each not in gone), None))
        window.redraw()
