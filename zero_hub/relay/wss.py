"""A connection to another computer's hub. Each frame is one binary WebSocket message.

The library is websocket-client, as importing the hub's own, websockets, takes half as long again.
"""

import contextlib
import hashlib
import socket
import ssl
import sys

from zero_hub import __version__
from zero_hub.relay import wire
from zero_hub.relay.computers import Computer
from zero_hub.relay.connection import INVALID, NOT_AUTHORISED, HubChannel, RelayError

# websocket-client is handed its socket, but would import python_socks, which is slow.
sys.modules.setdefault("python_socks", None)  # type: ignore[arg-type]
import websocket  # noqa: E402

if sys.modules["python_socks"] is None:
    del sys.modules["python_socks"]

CONNECT_SECONDS = 10.0
SILENT_SECONDS = 3.0 * wire.PING_SECONDS
"""After this long without even a ping, the connection counts as dropped."""


class Unreachable(RelayError):
    """No hub answered, which may pass."""

    def __init__(self, computer: Computer, cause: str) -> None:
        super().__init__(
            "computer_unreachable",
            f"Cannot reach {_named(computer)}: {cause}. "
            "Check that it is on, and that `zero hub listen` was run there.",
        )


class RemoteChannel(HubChannel):
    lossless = False

    def __init__(self, computer: Computer, seconds: float = CONNECT_SECONDS) -> None:
        self._web = websocket.WebSocket(enable_multithread=False)
        try:
            self._socket = self._stream = _open(computer, seconds)
            self._web.connect(  # type: ignore[no-untyped-call]
                computer.url,
                socket=self._socket,
                header={
                    "Authorization": f"Bearer {computer.secret}",
                    wire.PROTOCOL_HEADER: wire.PROTOCOL,
                },
                suppress_origin=True,
                redirect_limit=0,  # the token goes to the host that was checked, and no other
            )
        except websocket.WebSocketBadStatusException as refusal:
            raise _explained(computer, refusal.status_code) from None
        except ssl.SSLCertVerificationError as error:
            raise RelayError(
                "certificate_untrusted",
                f"The certificate of {_named(computer)} is not trusted: {error.verify_message}. "
                "Nothing was sent. Fix it, or get a token from `zero hub pair --pin` there.",
                NOT_AUTHORISED,
            ) from None
        except (OSError, ValueError, IndexError, websocket.WebSocketException) as error:
            raise Unreachable(computer, _cause(error)) from None
        self._socket.settimeout(SILENT_SECONDS)

    def send(self, kind: bytes, payload: bytes) -> None:
        if kind == wire.CALL and len(payload) > wire.MAX_CALL_BYTES:
            raise RelayError(
                "invalid_input",
                f"A call has {wire.MAX_CALL_BYTES:,} bytes at most. Give less.",
                INVALID,
            )
        with contextlib.suppress(OSError, websocket.WebSocketException):  # `receive` will tell
            self._web.send_binary(wire.frame(kind, payload))

    def receive(self) -> tuple[bytes, bytes] | None:
        try:
            opcode, message = self._web.recv_data()
        except (OSError, websocket.WebSocketException):
            return None
        if opcode != websocket.ABNF.OPCODE_BINARY:
            return None
        kind, payload = message[:1], message[wire.HEADER_BYTES :]
        if kind == wire.EXIT and not (payload.isdigit() and len(payload) <= 3):
            return None
        return kind, payload

    def hang_up(self) -> None:
        with contextlib.suppress(OSError):  # beneath TLS, which another thread is reading
            socket.socket.shutdown(self._stream, socket.SHUT_RDWR)


def _open(computer: Computer, seconds: float) -> socket.socket:
    """Connect, and make sure of who is there before anything is sent."""
    host = computer.host.encode()  # for text, both modules would import the IDNA codec
    connection = socket.create_connection((host, computer.port), seconds)  # type: ignore[arg-type]
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not computer.secure:
        return connection
    if not computer.fingerprint:
        import truststore

        system = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        system.load_default_certs()  # on macOS, only this reads SSL_CERT_FILE
        return system.wrap_socket(connection, server_hostname=computer.host)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # the pin does both jobs
    secured = context.wrap_socket(connection, server_hostname=host)
    found = hashlib.sha256(secured.getpeercert(binary_form=True) or b"").hexdigest()
    if found != computer.fingerprint:
        secured.close()
        raise RelayError(
            "certificate_changed",
            f"The certificate of {_named(computer)} is not the one that it had when you paired, "
            "so this may be another machine. Nothing was sent. If you replaced the certificate, "
            "pair again with `zero hub pair` there.",
            NOT_AUTHORISED,
        )
    return secured


def _explained(computer: Computer, status: int) -> RelayError:
    if status == 401:
        return RelayError(
            "not_authorised",
            f"The hub on {_named(computer)} refused the token: it is wrong or was revoked. "
            "Get a new one with `zero hub pair` there.",
            NOT_AUTHORISED,
        )
    if status == 403:
        message = f"{_named(computer)} does not allow this connection (HTTP 403)."
        return RelayError("not_authorised", message, NOT_AUTHORISED)
    if status == 426:
        return RelayError(
            "incompatible_version",
            f"This `zero` ({__version__}) and the hub on {_named(computer)} are too far apart in "
            "version. Upgrade the older one.",
        )
    return Unreachable(computer, f"it answered with HTTP {status}")


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError | websocket.WebSocketTimeoutException):
        return "no answer came"
    if isinstance(error, OSError) and not isinstance(error, ssl.SSLError) and error.strerror:
        return error.strerror
    return "what answered is not a hub, or differs between ws:// and wss://"


def _named(computer: Computer) -> str:
    return computer.url if computer.name == computer.url else f"{computer.name} ({computer.url})"
