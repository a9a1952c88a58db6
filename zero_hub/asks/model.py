"""An ask as it is stored."""

import msgspec

from zero_hub.api.agents import Answer, AskKind, AskState, Card

GO_AHEADS = (
    AskKind.APPROVAL,
    AskKind.RUN,
    AskKind.PERMISSION,
    AskKind.PLAN,
    AskKind.DONE,
    AskKind.TRUST,
    AskKind.HELD,
    AskKind.BREAKER,
    AskKind.BUDGET,
    AskKind.FAILURE,
    AskKind.MERGE,
)
"""The kinds that are answered with yes or no. The rest are questions."""
WORDLESS = (AskKind.TRUST, AskKind.HELD, AskKind.BREAKER, AskKind.FAILURE)
"""The cards that have no agent to read other words."""
FROM_HUB = (*WORDLESS, AskKind.BUDGET, AskKind.MERGE)
"""The kinds that the hub itself raises."""


class CommandResult(msgspec.Struct, frozen=True, omit_defaults=True):
    """What came of the command on a `zero run` card. With no exit code, it is running."""

    exit_code: int | None = None
    output: str = ""


class Ask(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    card: Card
    created: float
    task: str | None = None
    """The task that asks, or that the card is about."""
    agent: str = ""
    """The name that it comes from."""
    ticket: str = ""
    expires: float | None = None
    replies: bool = False
    """Whether its end goes to the asker as a message, unless they were waiting and saw it."""
    fleeting: bool = False
    """Whether it means nothing once the asker has stopped waiting, as with a permission prompt."""
    about: tuple[str, ...] = ()
    """What it concerns, in the terms of whoever opened it: a topic and an author, say."""
    answer: Answer | None = None
    closed: float | None = None
    late: bool = False
    """Whether the answer came after it had expired."""
    ran: CommandResult | None = None

    @property
    def state(self) -> AskState:
        return self.answer.state if self.answer else AskState.OPEN

    @property
    def missed(self) -> bool:
        """Whether it has expired and can still be answered."""
        return self.state is AskState.EXPIRED and (self.replies or self.fleeting)

    @property
    def lapsed(self) -> bool:
        """Whether it is a go-ahead that expired. That was a no, and a late yes is only words."""
        return self.card.kind in GO_AHEADS and (self.late or self.state is AskState.EXPIRED)

    @property
    def settled(self) -> bool:
        """Whether there is nothing more to wait for, an approved command's end included."""
        if self.card.kind is AskKind.RUN and self.state is AskState.ANSWERED and not self.late:
            return self.ran is not None and self.ran.exit_code is not None
        return self.answer is not None

    @property
    def detailed_state(self) -> str:
        """The state, with a missed ask and a running command told apart."""
        if self.missed:
            return "missed"
        return "running" if self.answer and not self.settled else self.state
