"""One loaded plugin, and the only way to call into it."""

import asyncio
import errno
import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

import msgspec

from zero_hub.api import (
    Command,
    Context,
    ItemClaims,
    Notifier,
    Secret,
    Service,
    Settings,
    Source,
    WindowPage,
    ZeroError,
    format_duration,
    one_line,
)
from zero_hub.api.agents import Provider
from zero_hub.host.plugin_loop import PluginLoop

T = TypeVar("T")
log = logging.getLogger(__name__)
_RECOVERED_SECONDS = 10
"""Work with no end, such as a service, has recovered once it has run for this long."""
_job: ContextVar[str] = ContextVar("job", default="")
"""The job that this task last gave a plugin, which a wrong result is then put down to."""


class PluginFault(ZeroError):
    """A plugin raised something unexpected, returned the wrong thing or took too long."""

    code = "plugin_fault"


@dataclass(frozen=True, eq=False)
class Fault:
    """One time that a plugin went wrong. The same mistake again is another `Fault`."""

    what: str


@dataclass(eq=False)
class Plugin:
    name: str
    version: str = ""
    broken: str = ""
    """Why it failed to load. A broken plugin registers nothing."""
    faults: dict[str, "Fault"] = field(default_factory=dict)
    """What it did wrong in each job that has not gone well since, the newest last."""
    trouble: str = ""
    """Why its notifier is failing now."""
    built_in: bool = False
    sources: list[Source] = field(default_factory=list)
    providers: list[Provider] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    notifiers: list[Notifier] = field(default_factory=list)
    services: list[Service] = field(default_factory=list)
    secrets: list[Secret] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
    pages: list[WindowPage] = field(default_factory=list)
    item_claims: list[ItemClaims] = field(default_factory=list)
    settings: type[Settings] | None = None
    find_context: Callable[["Plugin"], Context] | None = None
    """None in a process that loads plugins only to describe their commands."""
    timed_calls: set[asyncio.Timeout] = field(default_factory=set)
    """The limits of the calls under way that have one, such as a read or a send."""
    loop: PluginLoop = field(init=False)

    def __post_init__(self) -> None:
        self.loop = PluginLoop(self.name)

    @property
    def context(self) -> Context:
        assert self.find_context, "only a hub gives a plugin its context"
        return self.find_context(self)

    @property
    def fault(self) -> str:
        """The newest thing that it did wrong, and has not done right since."""
        return next((each.what for each in reversed([*self.faults.values()])), "")

    @overload
    async def run(
        self, work: Callable[[], Awaitable[T]], timeout: float | None = None, job: str = ""
    ) -> T: ...
    @overload
    async def run(
        self, work: Callable[[], T], timeout: float | None = None, job: str = ""
    ) -> T: ...
    async def run(
        self, work: Callable[[], object], timeout: float | None = None, job: str = ""
    ) -> object:
        """Run the plugin's code on its loop. Whatever goes wrong comes out as a `ZeroError`.

        A fault stands until the same `job` goes well. By default a job is one place that calls.
        """
        _job.set(job := job or getattr(work, "__qualname__", "a call"))
        if not (earlier := self.faults.get(job)):
            return await self._guarded(work, timeout)

        def recovered() -> None:
            if self.faults.get(job) is earlier:
                self.faults.pop(job, None)

        loop = asyncio.get_running_loop()
        timer = None if timeout else loop.call_later(_RECOVERED_SECONDS, recovered)
        try:
            result = await self._guarded(work, timeout)
        finally:
            if timer:
                timer.cancel()
        recovered()
        return result

    async def _guarded(self, work: Callable[[], object], timeout: float | None) -> object:
        limit = asyncio.timeout(timeout)
        if timeout:
            self.timed_calls.add(limit)
        try:
            async with limit:
                return await self.loop.run(work)
        except ZeroError:
            raise
        except asyncio.CancelledError:
            current = asyncio.current_task()
            if current and current.cancelling():
                raise
            raise self.record_fault("cancelled its own work") from None
        except Exception as error:
            if limit.expired():
                raise self.record_fault(
                    f"gave no answer in {format_duration(timeout or 0)}"
                ) from None
            if _is_disk_failure(error):
                raise ZeroError(
                    f"The plugin {self.name} cannot write: {error}.",
                    "Check that the disk has room.",
                ) from None
            raise self.record_fault(
                f"failed with {type(error).__name__}: {error}", error
            ) from error
        finally:
            self.timed_calls.discard(limit)

    @overload
    def checked(self, value: object, kind: type[T], what: str) -> T: ...
    @overload
    def checked(self, value: object, kind: object, what: str) -> Any: ...
    def checked(self, value: object, kind: object, what: str) -> Any:
        """A copy of what the plugin gave, with every field of its declared type, else a fault.

        Whatever the hub stores or acts on comes through here, or through `batch_checks`.
        """
        try:
            return msgspec.convert(msgspec.to_builtins(value), kind)
        except (msgspec.ValidationError, TypeError, ValueError, RecursionError) as error:
            raise self.record_fault(f"gave {what} that is not valid: {error}") from None

    def record_fault(self, what: str, error: BaseException | None = None) -> PluginFault:
        what = one_line(what, 300).rstrip(".")
        if all(each.what != what for each in [*self.faults.values()]):
            log.error("plugin %s %s", self.name, what, exc_info=error)
        job = _job.get() or what  # One made while it was being registered belongs to no job.
        self.faults.pop(job, None)
        self.faults[job] = Fault(what)
        return PluginFault(f"The plugin {self.name} {what}.", "See `zero hub logs`.")


def _is_disk_failure(error: Exception) -> bool:
    """A full disk is no fault of the plugin's."""
    if isinstance(error, OSError):
        # `tempfile` tests each folder by writing to it, and hides why that failed.
        no_folder = str(error.strerror).startswith("No usable temporary directory")
        return no_folder or error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))
