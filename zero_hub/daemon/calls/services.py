"""The services that a command may name in its parameters."""

from typing import Any, TypeVar

T = TypeVar("T")


class Services:
    """Services by type. Only the dispatcher and the test kit look them up."""

    def __init__(self, *services: object) -> None:
        self._by_type: dict[type, Any] = {type(service): service for service in services}

    def __getitem__(self, kind: type[T]) -> T:
        service: T = self._by_type[kind]
        return service
