"""What the hub does for a notifier that takes answers."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from zero_hub.api.commands import Caller, Result


@dataclass(frozen=True, slots=True)
class Pairing:
    """Where a channel's messages go."""

    address: str
    """The paired sender's id, or the address given to `connect`. Empty until a code is used."""
    cursor: str = ""
    """What `Phone.save_cursor` stored last."""
    options: Mapping[str, str] = field(default_factory=dict)
    """What the set-up gave to `connect`."""


class Phone(ABC):
    """A plugin's `ctx.phone`. A `Channel` needs only to pass on what its service says."""

    @abstractmethod
    async def need_token(self, caller: Caller, name: str) -> str:
        """Return the token of the plugin's `Secret`, in a set-up command.

        If there is none, this shows the secret's guide, asks for it, checks it and stores it.
        With `--json` it raises instead, and names `zero auth`.
        """

    @abstractmethod
    async def pair(
        self, caller: Caller, steps: Callable[[str], str], link: Callable[[str], str] | None = None
    ) -> Result:
        """End a set-up command, for a service that says who sent each message.

        The hub makes a code of letters and digits that works once, for ten minutes. It prints
        `steps(code)`, and `link(code)` as a QR code. Whoever first sends the code, alone or after
        `/start`, is paired and gets a test card. With `--json` this returns at once.
        """

    @abstractmethod
    async def connect(
        self,
        caller: Caller,
        address: str,
        steps: str,
        link: str,
        *,
        options: Mapping[str, str],
        allow_commands: bool,
    ) -> Result:
        """End a set-up command, for a service on which whoever knows `address` can answer.

        The address is kept as a token. The hub prints `steps`, and `link` as a QR code, and sends
        a test card. Without `allow_commands`, a card that would run a command has no yes button.
        """

    @abstractmethod
    async def pairing(self) -> Pairing | None:
        """The channel's pairing, or None if it is off."""

    @abstractmethod
    async def save_cursor(self, cursor: str) -> None:
        """Store how far `listen` has read, and clear its trouble.

        Call it after passing on what was read, and whenever a read or a connection succeeds.
        """

    @abstractmethod
    async def open_receipts(self) -> list[str]:
        """The receipts of the latest messages that take a reply, open cards first."""

    @abstractmethod
    async def tapped(self, sender: str, value: str) -> str:
        """Act on a tap of a `Button`. Return a line to show, or nothing for a stranger.

        `sender` is the service's id of who tapped, or the address given to `connect`.
        A second tap, or a tap on a card that has ended, changes nothing, and the line says so.
        """

    @abstractmethod
    async def received(self, sender: str, text: str, *, key: str, reply_to: str = "") -> str:
        """Act on a typed, private message. Return the text to send back, which may be empty.

        It may be a pairing code, `/board` or `/summary` (the `/` is optional), an answer to a
        card, or a message to a task. `reply_to` is the receipt of the message that it replies to.
        `key` is the service's id of this message: a repeat is ignored, and so is a stranger.
        For a picture, a forwarded message or anything else that was not typed, `text` is empty.
        """

    @abstractmethod
    async def send_back(self, send: Callable[[], Awaitable[object]]) -> None:
        """Call `send` to show what `tapped` or `received` returned, and once more on `TryLater`.

        The hub has acted by then, so a failure is only logged, and holds up no later answer.
        """

    @abstractmethod
    async def answer(
        self,
        ask: str,
        text: str = "",
        *,
        option: int | None = None,
        yes: bool = False,
        no: bool = False,
    ) -> None:
        """Answer a card as the person, like `zero answer`, or raise. It checks no identity."""

    @abstractmethod
    async def write(self, task: str, text: str) -> None:
        """Send a task a message from the person, or raise. It checks no identity."""

    @abstractmethod
    async def board(self) -> str:
        """The tasks, those that need the person first, as text for a narrow screen."""

    @abstractmethod
    async def summary(self) -> str:
        """What `zero summary` prints."""
