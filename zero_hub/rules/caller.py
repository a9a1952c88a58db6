"""Who is asking, when a rule opens a target or attaches a file."""

import asyncio
from pathlib import Path

from zero_hub.api import Effect, InvalidInput, TaskInfo
from zero_hub.cli.caller import BaseCaller


class RuleCaller(BaseCaller):
    """The person, as if they had called from the rule's folder with no terminal."""

    def __init__(self, folder: Path) -> None:
        super().__init__({}, str(folder), "")

    async def send(self, kind: bytes, payload: bytes) -> None:
        return

    async def request(self, kind: bytes, fields: list[str]) -> bytes:
        raise OSError("this call has no terminal")

    async def read(self, typed: str, limit: int = 1 << 20) -> bytes:
        path = self.folder / Path(typed).expanduser()
        try:
            if path.stat().st_size > limit or not path.is_file():
                raise InvalidInput(f"{path} is not a file of up to {limit:,} bytes.")
            return await asyncio.to_thread(path.read_bytes)
        except OSError as error:
            raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None

    async def task(self, session: str | None) -> TaskInfo:
        raise InvalidInput("A rule is not inside a task.", code="no_task")

    async def require(self, effect: Effect, what: str) -> None:
        return
