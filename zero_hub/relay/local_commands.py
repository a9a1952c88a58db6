"""Tells which calls need no hub, and so run in the caller's own process."""

from zero_hub.relay import call_output, hub_process, wire
from zero_hub.relay.connection import RelayError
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


def stop_by_signal(argv: list[str], home: Home, terminal: Terminal, silence: RelayError) -> int:
    """`hub stop` for a hub that does not answer, and so cannot check a task's rights either."""
    process = hub_process.find(home)
    if process is None or terminal.env.get("ZERO_TASK"):
        raise silence
    if hub_process.stop(home, process):
        return report_stopped(argv, terminal, "The hub did not answer. It has now stopped.")
    text = "The hub did not answer, and was killed. The next one ends any agents that it left."
    return report_stopped(argv, terminal, text)


def report_stopped(argv: list[str], terminal: Terminal, text: str) -> int:
    if wire.wants_json(argv):
        return call_output.success(b'{"running":false}', []).write(terminal)
    return call_output.CallOutput(f"{text}\n".encode()).write(terminal)
