"""What a scripted model can answer, in terms that every agent CLI has. A `str` is plain text."""

import threading
from dataclasses import dataclass, field


@dataclass
class Shell:
    """Run a command. `escalate` asks to leave Codex's sandbox; `background` does not wait."""

    command: str
    escalate: bool = False
    background: bool = False


@dataclass
class Write:
    """Create a file, given by its absolute path, with the CLI's own editing tool."""

    path: object
    content: str


@dataclass
class Mcp:
    """Call a tool of Zero's MCP server: `Mcp("zero_note", {"text": "hi"})`."""

    tool: str
    arguments: dict = field(default_factory=dict)


def zero(*args):
    """Run a command through the general tool: `zero("pad", "list")`."""
    return Mcp("zero_command", {"args": list(args)})


@dataclass
class Question:
    """Ask with the CLI's own question tool."""

    question: str
    options: tuple


@dataclass
class Tool:
    """Call any tool by the CLI's own name. Text for `input` makes it a free-form tool of Codex."""

    name: str
    input: object
    namespace: str | None = None


@dataclass
class Refuse:
    """Answer with an HTTP error. `code` is its type and code in OpenAI's APIs."""

    status: int
    message: str = "Refused by the script"
    headers: dict = field(default_factory=dict)
    code: str = ""


@dataclass
class UsageLimit:
    """Answer as a subscription that is used up until `resets_at`."""

    resets_at: float


@dataclass
class Hold:
    """Keep the request waiting until `release`, then answer with `then`."""

    then: object = "ok"
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def wait(self):
        """Wait until the CLI's request has come."""
        assert self.reached.wait(90), "the model was never asked"

    def release(self):
        self.released.set()
