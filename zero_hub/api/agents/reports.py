"""What a provider tells the hub: how a turn ended, and what happens on the way."""

import math
from dataclasses import dataclass
from enum import StrEnum

from zero_hub.api.agents.asks import Card
from zero_hub.api.rights import Permission
from zero_hub.api.tool_calls import ToolCall


class Ending(StrEnum):
    """How a turn ended. After `FAILED`, its messages stay in the mailbox."""

    COMPLETED = "completed"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


class Cause(StrEnum):
    """A failure that trying again cannot mend. The person gets a card for it."""

    SIGNED_OUT = "signed-out"
    NO_CREDIT = "no-credit"
    BLOCKED = "blocked"
    """One of the person's hooks kept the prompt from the model. Its messages stay queued."""
    REFUSED = "refused"
    """The model refused the input for its content or size, so its messages are set aside. Take
    the turn out of the conversation and give `taken=False`, or the hub begins a new one."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """The end of a turn. `text` is the last answer; after a failure, the cause and the remedy."""

    ending: Ending
    text: str = ""
    retry: bool = True
    """False for a failure that trying again cannot mend, such as being signed out."""
    resets_at: float | None = None
    """For a usage limit: when it ends, in seconds since 1970."""
    taken: bool = True
    """False if the turn ended before the agent had its prompt, which then stays in the mailbox."""
    outage: bool = False
    """True if the model was unreachable, down or rate-limiting. The hub retries without limit."""
    cause: Cause | None = None


@dataclass(frozen=True, slots=True)
class SessionId:
    """The provider's id for the conversation. Report it once it can be resumed."""

    id: str


@dataclass(frozen=True, slots=True)
class Said:
    """A message from the agent. With `partial`, the next piece of one that is still streaming."""

    text: str
    partial: bool = False


@dataclass(frozen=True, slots=True)
class Typed:
    """A message that the person typed in the agent's own interface."""

    text: str


@dataclass(frozen=True, slots=True)
class Background:
    """Whether the agent has commands running in the background, which keep its task working."""

    running: bool


@dataclass(frozen=True, slots=True)
class OwnTurn:
    """A turn that the agent began by itself: report its start with no outcome, then its end."""

    outcome: Outcome | None = None


@dataclass(frozen=True, slots=True)
class Limit:
    """One usage window of an account. `used` runs from 0 to 1."""

    name: str
    """The name that the person sees."""
    used: float
    resets_at: float | None = None
    """In seconds since 1970."""


@dataclass(frozen=True, slots=True)
class Spent:
    """What model calls have cost since the last `Spent`, those of subagents included.

    Report it after each call, so that a budget holds within a turn. When it uses up the budget,
    the hub calls `Agent.interrupt` at once.
    """

    cost: float = 0
    """In US dollars."""
    tokens: int = 0
    estimated: bool = False
    """Whether the cost was worked out from tokens, and not given by the CLI."""

    def __post_init__(self) -> None:
        if not (0 <= self.cost < math.inf and 0 <= self.tokens < 2**53):
            raise ValueError("a cost and its tokens must be finite and not negative")


@dataclass(frozen=True, slots=True)
class Usage:
    """The conversation's totals so far and the account's limits. Give whichever are known.

    Give costs and tokens either here or in `Spent`, since both are charged.
    """

    cost: float | None = None
    """In US dollars."""
    tokens: int | None = None
    limits: tuple[Limit, ...] = ()

    def since(self, before: "Usage") -> Spent:
        """What the totals have grown by. One that has fallen has started again from zero."""

        def growth(now: float | None, then: float | None) -> float:
            now, then = max(now or 0, 0), max(then or 0, 0)
            return now if now < then - 1e-9 else max(now - then, 0)

        cost = round(growth(self.cost, before.cost), 9)
        return Spent(cost, int(growth(self.tokens, before.tokens)))


@dataclass(frozen=True, slots=True)
class Stalled:
    """Why a turn is making no progress, such as retries of a request. Empty once it moves again."""

    reason: str
    needs_person: bool = False
    """True if the person must act and there is no card for it. The task is then `needs-you`."""


@dataclass(frozen=True, slots=True)
class Asked:
    """A question that the agent does not wait for. Its answer comes as a message."""

    card: Card


@dataclass(frozen=True, slots=True)
class Granted:
    """The person, by approving a plan, has moved the running agent to these permissions."""

    permission: Permission


@dataclass(frozen=True, slots=True)
class PermissionNote:
    """How the running agent falls short of the task's permission level. Empty if it does not."""

    text: str


@dataclass(frozen=True, slots=True)
class Exited:
    """The agent's process has gone. The hub closes the `Agent`, and starts another when needed."""


Report = (
    SessionId
    | Said
    | Typed
    | ToolCall
    | Background
    | OwnTurn
    | Usage
    | Spent
    | Stalled
    | Asked
    | Granted
    | PermissionNote
    | Exited
)
"""What a provider tells the hub as it happens. Report a `ToolCall` at its start and its end."""
