"""Decides where a call goes: to this computer's hub, to another's, or to no hub at all."""

import time

from zero_hub import __version__
from zero_hub.relay import wire
from zero_hub.relay.connection import (
    INVALID,
    RECONNECT_SECONDS,
    HubChannel,
    HubUnresponsive,
    RelayError,
    RunsLocally,
    check_silence,
    connect,
    resume,
    send_call,
)
from zero_hub.relay.home import Home
from zero_hub.relay.terminal import Terminal

_TRIES = 20


def run(argv: list[str], terminal: Terminal) -> int:
    """Run `zero ARGV...` and give its exit code, or raise `RunsLocally`."""
    if argv == ["--version"]:
        terminal.write(1, f"zero {__version__}\n".encode())
        return 0
    options = {word.partition("=")[0] for word in argv if word[:2] == "--"}
    named = terminal.env.get("ZERO_COMPUTER") or terminal.env.get("ZERO_WS_URL")
    if named or options & {"--computer", "--ws-url", "--token"} or "computer" in argv[:2]:
        return _run_on_chosen_computer(argv, terminal)
    return _run_on_this_computer(argv, terminal)


def wants_window(argv: list[str], terminal: Terminal) -> bool:
    """`zero` alone opens the window where one can be drawn, and prints the help elsewhere."""
    streams = {wire.STDIN_IS_TERMINAL, wire.STDOUT_IS_TERMINAL, wire.STDERR_IS_TERMINAL}
    return not argv and streams <= set(terminal.flags()) and terminal.env.get("TERM") != "dumb"


def _run_on_chosen_computer(typed: list[str], terminal: Terminal) -> int:
    """Run a call whose options or variables name a computer."""
    import copy

    from zero_hub.relay import computers, remote

    argv, given = computers.split_options(typed)
    words = [word for word in argv if word != "--json"]
    terminal = copy.copy(terminal)
    # As variables, the choice also reaches the calls that the window makes.
    terminal.env = computers.with_choice(terminal.env, given)
    computer = None
    if words[:1] != ["computer"]:
        computer = computers.chosen(terminal.env, token_typed=computers.TOKEN in given)
    if computer is None:
        return _run_on_this_computer(argv, terminal)
    remote.require_person(terminal.env)
    if wants_window(argv, terminal):
        raise RunsLocally(argv, terminal)
    try:
        return remote.call(computer, argv, terminal)
    except RunsLocally:  # another computer's word never runs a command here
        failure = RelayError(
            "invalid_input",
            "That command runs in the terminal that it is typed in, so it cannot be "
            f"sent to {computer.name}. Run it there.",
            INVALID,
        )
    except RelayError as error:
        failure = error
    from zero_hub.relay import local_commands

    # Asked only now, as it takes as long as the call: a variable must not break such commands.
    if given or not local_commands.needs_no_hub(argv, Home.of(terminal.env)):
        raise failure
    raise RunsLocally(argv, terminal)


def _run_on_this_computer(argv: list[str], terminal: Terminal) -> int:
    home = Home.of(terminal.env)
    try:
        return _call_hub(argv, home, terminal)
    except HubUnresponsive as silence:
        from zero_hub.relay import local_commands

        if local_commands.needs_no_hub(argv, home):
            terminal.write(2, f"zero: {silence}\n".encode())
            raise RunsLocally(argv, terminal) from None
        if _is_stop(argv):
            return local_commands.stop_by_signal(argv, home, terminal, silence)
        raise


def _is_stop(argv: list[str]) -> bool:
    return [word for word in argv if word != "--json"] == ["hub", "stop"]


def _call_hub(argv: list[str], home: Home, terminal: Terminal) -> int:
    for _ in range(_TRIES):
        channel = _connect_or_start(argv, home, terminal)
        outcome = channel if isinstance(channel, int) else send_call(channel, argv, terminal)
        if outcome is not None:
            return resume(outcome, terminal, lambda: _reconnect(home))
        time.sleep(0.05)  # we caught a hub on its way out
    raise RelayError("hub_unreachable", "The hub does not take calls. See `zero hub logs`.")


def _connect_or_start(argv: list[str], home: Home, terminal: Terminal) -> HubChannel | int:
    """A connection to the hub, or the exit code of `hub stop` when none is running."""
    refusal = None
    try:
        if not wants_window(argv, terminal) and (channel := connect(home)):
            return channel
    except RelayError as failure:
        refusal = failure
    from zero_hub.relay import autostart, hub_process, local_commands

    if local_commands.needs_no_hub(argv, home):
        raise RunsLocally(argv, terminal)
    if refusal:
        raise refusal
    since = time.monotonic()
    # A hub with no socket is starting or stopping, or is about to make its socket again.
    while hub_process.is_locked(home):
        if channel := connect(home):
            return channel
        check_silence(home, since)
        time.sleep(0.02)
    if _is_stop(argv):
        return local_commands.report_stopped(argv, terminal, "The hub is not running.")
    return autostart.start_for(argv, home, terminal.env)


def _reconnect(home: Home) -> HubChannel:
    deadline = time.monotonic() + RECONNECT_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.1)
        if channel := connect(home):
            return channel
    raise RelayError(
        "hub_stopped", "The hub stopped and did not come back. Start it with `zero hub start`."
    )
