"""A result that is too long to hold in memory."""

import asyncio
from collections.abc import Iterable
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
