"""A command's value, or its error, as what the caller sees."""

from collections.abc import Callable
from pathlib import PurePath

import msgspec

from zero_hub import limits
from zero_hub.api import InvalidInput, NotAllowed, Result, ZeroError, plain
from zero_hub.api.text import shorten_middle
from zero_hub.relay import call_output
from zero_hub.relay.call_output import CallOutput
from zero_hub.relay.connection import INVALID, NOT_AUTHORISED

ERRORS: dict[int, type[ZeroError]] = {INVALID: InvalidInput, NOT_AUTHORISED: NotAllowed}
"""The errors that have an exit code of their own under `--json`."""


def _builtin(value: object) -> object:
    if isinstance(value, PurePath):
        return str(value)
    raise NotImplementedError(f"{type(value).__name__} cannot be written as JSON")


def encode(data: object) -> bytes:
    return msgspec.json.encode(data, enc_hook=_builtin)


def render(result: Result, *, as_json: bool) -> CallOutput:
    if as_json:
        return call_output.success(encode(result.data), list(result.warnings))
    text = plain(result.text() if callable(result.text) else result.text)
    if text and not text.endswith("\n"):
        text += "\n"
    warnings = "".join(f"zero: {plain(warning)}\n" for warning in result.warnings)
    return CallOutput(text.encode(), warnings.encode(), result.exit_code)


def render_error(
    error: ZeroError, redact: Callable[[str], str], *, as_json: bool, colour: bool
) -> CallOutput:
    return call_output.failure(
        error.code,
        # It may repeat what it was given, with the cause and the remedy after that.
        shorten_middle(plain(redact(str(error))), limits.ERROR_CHARACTERS),
        msgspec.to_builtins(error.details, enc_hook=str),
        as_json=as_json,
        json_exit=next((code for code, kind in ERRORS.items() if isinstance(error, kind)), 1),
        colour=colour,
    )
