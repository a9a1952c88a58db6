"""The hub's services, by type."""

import inspect
from typing import Any, TypeVar

T = TypeVar("T")


class Services:
    """One of each. A service, like a command, gets the ones that its parameters name."""

    def __init__(self) -> None:
        self._by_type: dict[type, Any] = {}

    def __getitem__(self, kind: type[T]) -> T:
        service: T = self._by_type[kind]
        return service

    def add(self, service: T) -> T:
        self._by_type[type(service)] = service
        return service

    def make(self, kind: type[T], **given: object) -> T:
        """Build and add one. `given` has what is not a service; those that are must exist."""
        needed = {
            name: self[parameter.annotation]
            for name, parameter in inspect.signature(kind).parameters.items()
            if name not in given and parameter.default is parameter.empty
        }
        return self.add(kind(**needed, **given))

    def make_all(self, *kinds: type) -> None:
        for kind in kinds:
            self.make(kind)
