"""Errors that reach a person or an agent as one message, with no traceback."""

from collections.abc import Mapping


class ZeroError(Exception):
    """Says what happened to which thing. `remedy` says what to do next.

    `code` and `details` go into the `--json` envelope, for scripts.
    """

    code = "error"

    def __init__(
        self,
        message: str,
        remedy: str = "",
        *,
        code: str | None = None,
        details: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(f"{message} {remedy}".strip())
        self.message = message
        self.remedy = remedy
        self.details = dict(details or {})
        if code is not None:
            self.code = code


class InvalidInput(ZeroError):
    """The caller gave something that cannot be used."""

    code = "invalid_input"


class NotFound(InvalidInput):
    """The caller named something that does not exist."""

    code = "not_found"


class NotAllowed(ZeroError):
    """The caller lacks the right to do this."""

    code = "not_authorised"


class Trouble(ZeroError):
    """A topic cannot be read until someone acts: a bad token, a deleted page.

    Its followers are told at once, and once for each distinct message.
    """

    code = "trouble"


class TryLater(ZeroError):
    """A failure that should pass by itself: an outage, a rate limit.

    Followers are told only if it lasts. `after` is how many seconds the service asked us to wait.
    """

    code = "try_later"

    def __init__(self, message: str, remedy: str = "", *, after: float | None = None) -> None:
        super().__init__(message, remedy)
        self.after = after


class NothingYet(TryLater):
    """What `Source.find_own` looks for may yet appear. It is no failure, so nobody is told."""
