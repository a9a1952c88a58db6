"""Ways to get the person's attention, and to take their answer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from zero_hub.api.agents.asks import Card
from zero_hub.api.context import Context


@dataclass(frozen=True, slots=True)
class Button:
    """One answer to a card. When it is tapped, give `value` to `Phone.tapped`."""

    label: str
    """One line of at most 60 characters."""
    value: str
    """At most 64 letters, digits, `_` and `-`. It cannot be guessed, and fits this card alone."""


@dataclass(frozen=True, slots=True)
class Notice:
    """A new ask, or news of a task. `id` is the id of that ask or task, or else empty.

    Secrets are already blanked. Show all of it as plain text, since agents and strangers wrote it.
    """

    id: str
    title: str
    """The headline: one line of at most 100 characters."""
    text: str
    """A line for a `Notifier`. For a `Channel`, the whole card, cut to its `text_limit`."""
    card: Card | None = None
    """The whole card, if this is an ask."""
    task: str | None = None
    """The task that asks, or that the news is about."""
    key: str = ""
    """Letters, digits and `_` that name this notice, the same in every retry and in `settled`."""
    to: str = ""
    """For a `Channel`, the `Pairing.address` to send it to."""
    buttons: tuple[Button, ...] = ()
    """For a `Channel`, the answers that are safe to offer there."""
    receipt: str = ""
    """In `settled`, what `notify` returned."""
    outcome: str = ""
    """In `settled`, how the card ended, in a line. For a `Channel`, `text` ends with it too."""


class Notifier(ABC):
    """Gets the person's attention.

    The hub stores each notice, and gathers a flood into one. If a method raises, the hub shows
    the trouble and calls it again later, after a restart too. Raise `TryLater` for an outage or
    a rate limit, `Trouble` for what the person must mend, and `InvalidInput` if the service will
    never take this one notice.
    """

    @abstractmethod
    async def notify(self, notice: Notice, ctx: Context) -> str | None:
        """Show a notice. Return a receipt, such as the message's id, if `settled` needs one."""

    async def settled(self, notice: Notice, ctx: Context) -> None:
        """A card that was shown has ended. Remove its buttons, and show `notice.outcome`."""
        return


class Channel(Notifier):
    """A notifier that reaches the person's phone, and brings their answers back.

    A plugin has at most one, which goes by the plugin's name. It joins `zero phone` with a
    `@command("phone NAME")` that ends in `ctx.phone.pair` or `ctx.phone.connect`. Until then the
    hub calls none of its methods. Pairing, buttons, quiet hours and answers are the hub's job.
    """

    readers: str = ""
    """A sentence that says who can read the cards on this service. The set-up prints it."""
    text_limit: int = 3000
    """The most UTF-8 bytes in `Notice.text`, and in a reply. Leave room for the title."""
    button_limit: int = 10
    """The most buttons on one message."""
    takes_text: bool = True
    """Whether the person can type a reply to a message."""
    confirms_taps: bool = True
    """If False, `Phone.tapped` returns nothing for a tap that worked, as `settled` shows that."""

    @abstractmethod
    async def listen(self, ctx: Context) -> None:
        """Pass what arrives to `ctx.phone.tapped` and `ctx.phone.received`, until cancelled.

        It runs while the channel is paired or being paired. Connect outwards only, and first read
        what came while the hub was down. If it raises or returns, it is called again after a wait.
        """

    @abstractmethod
    async def check(self, ctx: Context) -> str:
        """For `zero doctor`: try the service, sending nothing. Return a short line, or raise."""
