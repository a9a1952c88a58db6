"""Results that are sent in their own way: one too long to hold in memory, and one in colour."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from zero_hub.api import Result, plain
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.output import encode, render
from zero_hub.relay import wire
from zero_hub.relay.call_output import CallOutput

_GAP = "\0"


@dataclass(frozen=True, slots=True)
class StreamedResult(Result):
    """Its text comes in `pieces`. With `--json`, it is `data.text`."""

    data: dict[str, object]
    pieces: Iterable[str] = ()

    def whole(self) -> Result:
        text = "".join(self.pieces)
        return Result({**self.data, "text": text}, text)

    async def send_to(self, caller: BaseCaller) -> CallOutput:
        """Send the text piece by piece, and return what remains to be printed."""
        before = after = b""
        if caller.json:
            envelope = render(Result({**self.data, "text": _GAP}), as_json=True).stdout
            before, _, after = envelope.rpartition(encode(_GAP)[1:-1])
        for piece in self.pieces:
            payload = encode(piece)[1:-1] if caller.json else plain(piece).encode()
            await caller.send(wire.STDOUT, before + payload)
            before = b""
            await asyncio.sleep(0)  # a reader that keeps up must not starve other calls
        return CallOutput(before + after)


@dataclass(frozen=True, slots=True)
class _ColouredResult(StreamedResult):
    def whole(self) -> Result:
        return Result(self.data, self.text)

    async def send_to(self, caller: BaseCaller) -> CallOutput:
        return CallOutput(f"{self.text}\n".encode())


def styled_result(
    caller: BaseCaller, data: dict[str, object], text: Callable[[bool], str]
) -> Result:
    """`text` is told whether to use colour. Escapes are then kept, so it must hold no others."""
    if caller.width and caller.colour and not caller.json:
        return _ColouredResult(data, text(True))
    return Result(data, lambda: text(False))
