"""Gives a process its input and gathers its output."""

import asyncio
from asyncio.subprocess import Process


async def communicate(process: Process, text: str = "", limit: int = 1 << 20) -> tuple[str, str]:
    """Write `text` to a process, and return its standard output and error once it has exited.

    Past `limit` bytes, a stream's middle is left out. A child that the process left running may
    hold the pipes open for ever, so their end is not awaited.
    """
    if process.stdin:
        process.stdin.write(text.encode())
        process.stdin.close()
    output, errors = _HeadAndTail(limit), _HeadAndTail(limit)
    readers = [
        asyncio.create_task(buffer.gather(stream))
        for buffer, stream in ((output, process.stdout), (errors, process.stderr))
        if stream
    ]
    while process.returncode is None and not all(reader.done() for reader in readers):
        await asyncio.wait(readers, timeout=0.25)
    if process.returncode is None:
        await process.wait()
    await asyncio.wait(readers, timeout=0.25)
    return str(output), str(errors)


class _HeadAndTail:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._kept = bytearray()
        self._dropped = 0

    async def gather(self, stream: asyncio.StreamReader) -> None:
        half = self._limit // 2
        while chunk := await stream.read(1 << 16):
            self._kept += chunk
            if (excess := len(self._kept) - self._limit) > 0:
                del self._kept[half : half + excess]
                self._dropped += excess

    def __str__(self) -> str:
        half = self._limit // 2
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        return (self._kept[:half] + gap + self._kept[half:]).decode(errors="replace")
