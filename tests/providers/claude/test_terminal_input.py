import asyncio
from pathlib import Path

from zero_claude.terminal_input import TerminalInput


class SlowScreen:
    """Reads its input only at every third look, as a Claude Code short of the processor would."""

    def __init__(self):
        self.reads = []
        self._unread = []
        self._looks = 0

    async def type(self, text):
        self._unread.append(text)

    paste = press = type

    async def lines(self):
        self._looks += 1
        if self._unread and self._looks % 3 == 0:
            self.reads.append("".join(self._unread))
            self._unread.clear()
        return ["──", "❯ " + "".join(self.reads).replace("a.png", "[Image #1]"), "──"]


def test_no_two_steps_are_read_together():
    async def send():
        await keys.write("[zero d_1] Act:", " Words", [Path("a.png")])
        await keys.submit("[zero d_1]", lambda: len(screen.reads) < 4)

    keys = TerminalInput(screen := SlowScreen())
    asyncio.run(send())
    *written, pressed = screen.reads
    assert written == ["[zero d_1] Act:", " Words", "a.png"]
    assert pressed.startswith("Enter")
