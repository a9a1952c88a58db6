"""What a task may do, and what a command does."""

from enum import StrEnum


class Permission(StrEnum):
    """How much an agent may do without asking. The levels are in order, lowest first."""

    PLAN = "plan"
    """It reads and proposes. Edits are refused."""
    APPROVAL_REQUIRED = "approval-required"
    """Edits need approval, and so do commands that do more than read."""
    ACCEPT_EDITS = "accept-edits"
    """Edits in its folder need no approval."""
    AUTO = "auto"
    """The CLI's own judgement or sandbox decides what needs approval."""
    UNRESTRICTED = "unrestricted"
    """No sandbox and no prompts."""

    def exceeds(self, other: "Permission") -> bool:
        """Whether this level allows more than `other`."""
        levels = list(Permission)
        return levels.index(self) > levels.index(other)


class Effect(StrEnum):
    """What a command does, which decides whether a task may call it.

    Any task may `READ`, and `WRITE` to itself and its workers. `POST` (to an outside service) and
    `RUN` (a program) need `auto` permissions: below that the person is asked, and in `plan` they
    are refused. `ADMINISTER` is for the person only.
    """

    READ = "read"
    WRITE = "write"
    POST = "post"
    RUN = "run"
    ADMINISTER = "administer"
