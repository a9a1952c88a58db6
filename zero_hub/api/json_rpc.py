"""JSON-RPC 2.0 with a child process, over any transport."""

import asyncio
import itertools
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from zero_hub.api.errors import ZeroError

_Json = dict[str, Any]


class JsonRpcError(ZeroError):
    """The other side answered with an error. `error` has its `code`, `message` and any `data`."""

    def __init__(self, name: str, error: _Json) -> None:
        super().__init__(f"{name} refused: {error.get('message')}")
        self.error = error


class JsonRpcClient:
    """Makes and answers requests. `name` is the other side's, and `send` writes one message to it.

    Pass each message that arrives to `dispatch`, and call `close` when no more will.
    """

    def __init__(self, name: str, send: Callable[[_Json], None]) -> None:
        self._name = name
        self._send = send
        self._ids = itertools.count(1)
        self._pending: dict[Hashable, asyncio.Future[_Json]] = {}
        self._closed: Exception | None = None

    async def call(self, method: str, params: Mapping[str, object]) -> Any:
        """Send a request. Return its result, with `{}` for null, or raise `JsonRpcError`."""
        key = next(self._ids)
        request = {"jsonrpc": "2.0", "id": key, "method": method, "params": params}
        reply = await self.exchange(key, request)
        if reply.get("error") is not None:
            raise JsonRpcError(self._name, reply["error"])
        return {} if reply.get("result") is None else reply["result"]

    def notify(self, method: str, params: Mapping[str, object] | None = None) -> None:
        """Send a notification, which gets no reply."""
        self._send({"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})})

    def respond(self, key: int | str, result: _Json | None) -> None:
        """Answer the other side's request with that id. None answers "method not found"."""
        error = {"code": -32601, "message": "Zero Hub does not know this request."}
        outcome = {"error": error} if result is None else {"result": result}
        self._send({"jsonrpc": "2.0", "id": key, **outcome})

    def dispatch(
        self,
        message: _Json,
        on_request: Callable[[int | str, str, _Json], None] | None = None,
        on_notification: Callable[[str, _Json], None] | None = None,
    ) -> None:
        """Route a message. `on_request` gets id, method and params, and owes a `respond`."""
        key, method, params = message.get("id"), message.get("method"), message.get("params") or {}
        if not isinstance(key, int | str):
            if method and on_notification:
                on_notification(method, params)
        elif method is None:
            self.resolve(key, message)
        elif on_request:
            on_request(key, method, params)
        else:
            self.respond(key, None)

    async def exchange(self, key: Hashable, message: _Json) -> _Json:
        """Send a message of any shape, and wait until `resolve` is called with its key."""
        if self._closed:
            raise self._closed
        self._pending[key] = asyncio.get_running_loop().create_future()
        self._send(message)
        try:
            return await self._pending[key]
        finally:
            del self._pending[key]

    def resolve(self, key: Hashable, reply: _Json) -> None:
        """Give `exchange` its reply. A reply that nobody waits for any longer is dropped."""
        if key in self._pending and not self._pending[key].done():
            self._pending[key].set_result(reply)

    def close(self, error: Exception) -> None:
        """Raise `error` in each request that is waiting, and in every later one."""
        self._closed = error
        for reply in self._pending.values():
            if not reply.done():
                reply.set_exception(error)
