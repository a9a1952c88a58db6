"""Takes the picture in the README: `python -m scripts.screenshots`.

With `--all FOLDER` it takes every page and dialog instead, at any `--size` and in any `--theme`.
"""

import argparse
import asyncio
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from textual.pilot import Pilot

from scripts.scene import LEAD, Scene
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
    "task": ["ctrl+s", *"retry", "enter"],
    "task-details": ["ctrl+t"],
    "task-queue": ["ctrl+t", "ctrl+s", *"speed", "enter", "/"],
    "switcher": ["backspace", "ctrl+s"],
    "new-task": ["escape", "ctrl+n"],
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


async def shoot(scene: Scene, size: tuple[int, int], folder: Path | None) -> None:
    window = WindowApp(HubConnection(scene.hub.env), str(scene.hub.folder))
    async with window.run_test(size=size, notifications=True) as pilot:
        await settle(pilot, lambda: window.board.connected)
        if folder is None:
            window.show_task(scene.tasks[LEAD])
            await settle(pilot, lambda: window.task_page.conversation.loaded)
            save(window, PICTURE)
            return
        for name, keys in _TOUR.items():
            for key in keys:
                await pilot.press(key)
                await pilot.pause(0.7 if name == "inbox-questions" else 0)
            await settle(pilot)
            save(window, folder / f"{name}.svg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    parser.add_argument("--size", default="140x42")
    parser.add_argument("--theme", default="dark")
    given = parser.parse_args()
    columns, rows = map(int, given.size.split("x"))
    with tempfile.TemporaryDirectory() as root, Scene(Path(root)) as scene:
        scene.hub.configure(window={"theme": given.theme})
        if given.all:
            given.all.mkdir(parents=True, exist_ok=True)
            scene.ask_several()
            scene.trip_the_breaker()
        asyncio.run(shoot(scene, (columns, rows), given.all))


if __name__ == "__main__":
    main()
