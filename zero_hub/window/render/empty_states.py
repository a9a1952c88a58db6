"""What a page says when it has nothing to show: what to do next."""

from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.board.row_text import PRESSING
from zero_hub.plurals import counted
from zero_hub.window.board import BoardState
from zero_hub.window.keymap import Keymap
from zero_hub.window.render.primitives import hanging


def advice(title: str, about: str, *steps: tuple[str, str]) -> RenderableType:
    width = max((len(how) for how, _ in steps), default=0)
    rows = [
        hanging(Text(f"{how:<{width}}  ", "bold blue"), Text(what)) for how, what in steps if how
    ]
    return Group(
        Text(), Text(title, "bold"), *([Text(about, "dim")] if about else []), Text(), *rows
    )


def nothing_open(board: BoardState, keymap: Keymap, computer: str) -> RenderableType:
    key = keymap.label
    if board.trouble and computer:
        step = (key("switch_computer"), "Go to another computer")
        return advice("That computer cannot be used.", board.trouble, step)
    if board.trouble:
        return advice("The hub cannot be reached.", board.trouble, (key("resume"), "Start it"))
    if not board.connected:
        return Text()
    if not board.tasks:
        return advice(
            "Welcome to Zero.",
            "It runs coding agents as tasks, wakes them when what they follow changes, and brings "
            "their questions to this inbox.",
            (key("new_task"), f"Start a task {'there' if computer else 'in this folder'}"),
            (key("help"), "See every key"),
            ("zero demo --window", "Watch it work; no account needed"),
            ("zero doctor", "Check your agents' CLIs"),
        )
    states = [task.state for task in board.tasks.values()]
    urgent = any(task.group in PRESSING for task in board.tasks.values())
    return advice(
        "No open asks.",
        f"{counted(len(states), 'task')}, {states.count('working')} working.",
        (key("next_urgent") if urgent else "", "Go to a task that needs you"),
        (key("summary"), "See the summary"),
        (key("switch_task"), "Open a task"),
        (key("new_task"), "Start a task"),
    )
