"""The one way for a service to announce something to code above it."""

import logging
from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")
log = logging.getLogger(__name__)


class Listeners(Generic[P]):
    """Functions that hear of a change after it has been committed.

    Only `daemon/wiring.py` adds them. A listener may read, and may start background work. It does
    not write to the store or call the service that announced: an effect that must happen with the
    change is a direct call inside its transaction. A listener that fails is only logged.
    """

    def __init__(self) -> None:
        self._listeners: list[Callable[P, object]] = []

    def add(self, listener: Callable[P, object]) -> None:
        self._listeners.append(listener)

    def announce(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for listener in self._listeners:
            try:
                listener(*args, **kwargs)
            except Exception:
                log.exception("a listener failed")
