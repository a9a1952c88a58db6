"""What any notifier must do, checked through a real hub."""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager

from zero_hub.notifications.channels import Channels
from zero_hub.notifications.outbox import Stage
from zero_hub.testing.hub import Hub
from zero_hub.testing.scratch import wait_for

_SECONDS = 10


def check_notifier(
    hub: Hub,
    plugin: str,
    shown: Callable[[], str],
    outage: Callable[[], AbstractContextManager[object]] | None = None,
    tap: Callable[[str], object] | None = None,
) -> None:
    """Raise `AssertionError` unless the notifier of the plugin with this name keeps its contract.

    Set it up or pair it first. `shown` returns all the text that its service has been sent, and
    sends fail inside `outage`. For a channel, `tap` presses the button with the given label.
    """

    def trouble() -> str:
        return hub.inside(lambda services: services[Channels].routes[plugin].sending.trouble)

    def stage(ask: str) -> Stage | None:
        entries = hub.inside(lambda services: services[Channels].outbox.all())
        return next((e.stage for e in entries if (e.route, e.ask) == (plugin, ask)), None)

    def soon(found: Callable[[], object], promise: str) -> None:
        def look() -> object:
            hub.advance(1)  # so that a retry is not waited for
            return found()

        try:
            wait_for(look, _SECONDS)
        except AssertionError:
            raise AssertionError(f"The contract is broken: {promise}. {trouble()}") from None

    def open_card() -> tuple[str, str]:
        word = secrets.token_hex(4)
        options = ("--option", f"Take {word}", "--option", "Leave it")
        return hub.ok("ask", f"Is {word} <b>&*_ 😀?", *options, "--async"), word

    def expect_shown(ask: str, word: str, promise: str) -> None:
        soon(lambda: stage(ask) is Stage.SHOWN and word in shown(), promise)

    ask, word = open_card()
    expect_shown(ask, word, "a card is shown, whatever characters it has")
    hub.restart()
    if tap:
        tap(f"Take {word}")
        soon(lambda: hub.data("status", ask)["answer"], "a tap answers its card, after a restart")
        if hub.data("status", ask)["answer"]["option"] != 1:
            raise AssertionError("The contract is broken: a button gives its own answer.")
    else:
        hub.ok("answer", ask, "--option", "1")
    soon(lambda: stage(ask) in (Stage.FINISHED, None) and not trouble(), "a card's end is taken")
    if outage:
        with outage():
            ask, word = open_card()
            soon(trouble, "a send that fails raises")
        expect_shown(ask, word, "an outage raises TryLater, so that the card is sent again")
        hub.ok("answer", ask, "--no")
