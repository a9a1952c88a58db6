"""Takes the picture in the README: `python -m scripts.screenshots`.

That one is of a run of the real Claude Code, so it needs `make tools`. With `--all FOLDER` it takes
every page and dialog of a staged scene instead, at each `--size` and in any `--theme`.
"""

import argparse
import asyncio
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from textual.pilot import Pilot

from scripts.real_run import real_run
from scripts.scene import Scene
from zero_hub.testing import Hub
from zero_hub.window.app import WindowApp
from zero_hub.window.connection import HubConnection

PICTURE = Path(__file__).parents[1] / "docs" / "window.svg"
_TOUR = {
    "inbox-choice": [],
    "inbox-run": ["down"],
    "inbox-outside": ["down"],
    "inbox-held": ["down"],
    "inbox-questions": ["down", "1"],
    "inbox-plan": ["down"],
    "inbox-loop": ["down"],
    "summary": ["f12"],
    "task-ask": ["ctrl+s", *"migrate", "enter"],
    "task": ["ctrl+s", *"retry", "enter"],
    "task-details": ["ctrl+t"],
    "task-queue": ["ctrl+t", "ctrl+s", *"speed", "enter", "/"],
    "switcher": ["backspace", "ctrl+s"],
    "new-task": ["escape", "ctrl+n", *"Fix the cart total", "tab"],
    "folders": ["escape", *"/ch", "tab", "enter"],
    "later": ["escape", "f4"],
    "following": ["f5", "down"],
    "integrations": ["f6"],
    "settings": ["f7", "down", "down"],
    "setting": ["enter"],
    "help": ["escape", "f1"],
}


def save(window: WindowApp, path: Path) -> None:
    """With the reader's own fixed-width font: a picture on GitHub may fetch none."""
    svg = re.sub(r"@font-face \{.*?\}", "", window.export_screenshot(title="zero"), flags=re.DOTALL)
    fonts = "Menlo, 'DejaVu Sans Mono', Consolas, monospace"
    path.write_text(svg.replace("Fira Code, monospace", fonts))


async def settle(pilot: Pilot[None], ready: Callable[[], object] = lambda: True) -> None:
    while not ready():
        await pilot.pause(0.05)
    await pilot.pause(0.8)


async def shoot_task(hub: Hub, task: str, size: tuple[int, int], path: Path) -> None:
    window = WindowApp(HubConnection(hub.env), str(hub.folder))
    async with window.run_test(size=size) as pilot:
        await settle(pilot, lambda: window.board.connected)
        window.show_task(task)
        await settle(pilot, lambda: window.task_page.conversation.loaded)
        save(window, path)
    if hub.root.name in path.read_text():
        raise SystemExit(f"{path} shows a path of this machine.")


async def shoot_all(hub: Hub, size: tuple[int, int], folder: Path) -> None:
    window = WindowApp(HubConnection(hub.env), str(hub.folder))
    async with window.run_test(size=size, notifications=True) as pilot:
        await settle(pilot, lambda: window.board.connected)
        for name, keys in _TOUR.items():
            for key in keys:
                await pilot.press(key)
                await pilot.pause(0.7 if name == "inbox-questions" else 0)
            await settle(pilot)
            save(window, folder / f"{size[0]}-{name}.svg")


def _size(typed: str) -> tuple[int, int]:
    columns, rows = typed.split("x")
    return int(columns), int(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    parser.add_argument("--size", type=_size, nargs="+", default=[(150, 38)])
    parser.add_argument("--theme", default="dark")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        if not given.all:
            with real_run(Path(root).resolve()) as run:
                run.hub.configure(window={"theme": given.theme})
                asyncio.run(shoot_task(run.hub, run.shown, given.size[0], PICTURE))
            return
        given.all.mkdir(parents=True, exist_ok=True)
        with Scene(Path(root)) as scene:
            scene.hub.configure(window={"theme": given.theme})
            scene.ask_several()
            scene.trip_the_breaker()
            for size in given.size:
                asyncio.run(shoot_all(scene.hub, size, given.all))


if __name__ == "__main__":
    main()
