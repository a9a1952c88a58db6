"""Runs one call: finds the command, parses its arguments, calls it and renders the result."""

import logging
import traceback
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from zero_hub import __version__
from zero_hub.api import Effect, InvalidInput, Result, ZeroError, one_line
from zero_hub.cli import help
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.catalog import Catalog, CatalogEntry
from zero_hub.cli.output import render, render_error
from zero_hub.cli.streams import StreamedResult
from zero_hub.config.documents import read_json
from zero_hub.relay import wire
from zero_hub.relay.call_output import CallOutput

log = logging.getLogger(__name__)

Invoke = Callable[[CatalogEntry, dict[str, Any], BaseCaller], Awaitable[Result]]


def command_words(argv: list[str]) -> list[str]:
    """The arguments less a leading `--json`."""
    return argv[1:] if argv[:1] == ["--json"] else argv


async def run(
    catalog: Catalog,
    argv: list[str],
    caller: BaseCaller,
    invoke: Invoke,
    redact: Callable[[str], str] = str,
    *,
    logged: bool = True,
    explain: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> CallOutput:
    """Run a call. If failures are not `logged`, a bug's error includes its traceback.

    `explain` turns the failures that are no bugs into `ZeroError`s.
    """
    caller.json = wire.wants_json(argv)
    try:
        with explain():
            result = await evaluate(catalog, argv, caller, invoke)
            if isinstance(result, StreamedResult):
                return await result.send_to(caller)
            return render(result, as_json=caller.json)
    except ZeroError as error:
        failure = error
    except BrokenPipeError:
        raise
    except Exception as error:
        log.exception("`zero %s` failed", one_line(" ".join(argv[:1]), 40))
        failure = ZeroError(
            f"Zero Hub failed with {type(error).__name__}: {one_line(str(error))}.",
            "This is a bug; `zero hub logs` has the details."
            if logged
            else f"This is a bug, at:\n{''.join(traceback.format_tb(error.__traceback__, -3))}",
            code="internal",
        )
    caller.on_printed.clear()
    return render_error(failure, redact, as_json=caller.json, colour=caller.colour)


async def evaluate(catalog: Catalog, argv: list[str], caller: BaseCaller, invoke: Invoke) -> Result:
    typed = command_words(argv)
    entry, rest = catalog.find(typed)
    if entry is None:
        names = [word for word in typed if word not in ("--json", "--help", "-h")]
        if names == ["--version"]:
            return Result({"version": __version__}, f"zero {__version__}")
        return _help(catalog, names)
    parser = entry.parser
    words = parser.split(rest)
    caller.json = words.json or typed is not argv
    reads = words.input_json is not None and not words.help
    values = await _read_json(words.input_json or "", caller) if reads else {}
    for option, other in catalog.stand_ins(entry).items():
        typed_too = any(word.partition("=")[0] == option for word in words.options)
        if typed_too or values.get(option.removeprefix("--")) is not None:
            entry, parser = other, other.parser
            words = parser.split(rest)
            break
    if words.help:
        return _help(catalog, entry.command.name.split())
    if words.positionals and not parser.arguments and catalog.under(entry.command.name):
        raise catalog.unknown([entry.command.name, *words.positionals])
    if values:
        parser.add(words, values)
    if entry.command.effect is not Effect.READ:  # a read can always be repeated
        caller.key = words.key
    if entry.local and caller.key is not None:
        raise InvalidInput(f"`zero {entry.command.name}` takes no --idempotency-key.")
    caller.effect = entry.command.effect
    parser.place(words)
    caller.command_line = ["zero", *entry.command.name.split(), *words.positionals, *words.options]
    return await invoke(entry, parser.parse(words), caller)


def _help(catalog: Catalog, words: list[str]) -> Result:
    text = help.page(catalog, words)
    return Result({"help": text}, text)


async def _read_json(typed: str, caller: BaseCaller) -> dict[str, object]:
    await caller.identify()
    text = await caller.read_text(typed[1:], 4 << 20) if typed.startswith("@") else typed
    name = typed[1:] if typed.startswith("@") and typed != "@-" else "--input-json"
    return read_json(name, text, dict[str, object], '{"task": "t_abc123"}, or @FILE')
