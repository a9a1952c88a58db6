"""Tells which calls need no hub, and so run in the caller's own process."""

from zero_hub.relay import call_output, wire
from zero_hub.relay.home import Home
from zero_hub.relay.plugin_packages import add_to_path
from zero_hub.relay.terminal import Terminal

CLIENT_GROUP = "zero_hub.client"


def needs_no_hub(argv: list[str], home: Home) -> bool:
    words = [word for word in argv if word != "--json"]
    options = words[: words.index("--")] if "--" in words else words
    if not words or words[0] in ("help", "commands", "completion", "--version") or words == ["hub"]:
        return True
    if "--help" in options or "-h" in options:
        return True
    from importlib.metadata import entry_points  # slow, and the window does without it

    add_to_path(home)
    names = [name.split(".") for name in entry_points(group=CLIENT_GROUP).names]
    return any(words[: len(name)] == name for name in names)


def already_stopped(argv: list[str], terminal: Terminal) -> int:
    if wire.wants_json(argv):
        return call_output.success(b'{"running":false}', []).write(terminal)
    return call_output.CallOutput(b"The hub is not running.\n").write(terminal)
