"""Settings and tokens."""

import functools
import io
from typing import Annotated, Any

import msgspec

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Caller,
    InvalidInput,
    NotFound,
    Option,
    Result,
    columns,
    command,
    one_line,
)
from zero_hub.cli.output import encode
from zero_hub.clock import Changes
from zero_hub.commands.computers.listen import only_here
from zero_hub.config.documents import YamlDocument, yaml
from zero_hub.config.file import Config
from zero_hub.follows.model import Topics
from zero_hub.follows.poller import Poller
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.host.token_prompt import ask_for_token
from zero_hub.mailbox.text_checks import check_text

Key = Annotated[str, Argument(help="A setting, such as wake.settle_seconds.")]


@command("config")
def show(config: Config) -> Result:
    """Print every setting in force, and where the file is."""
    if config.problem:
        raise config.problem
    settings = config.everything()
    data = {"path": config.path, "settings": settings, "descriptions": config.descriptions}
    return Result(data, f"# {config.path}\n{_text(settings)}")


@command("config get")
def get(config: Config, key: Key) -> Result:
    """Print one setting."""
    value = _value(config, key)
    return Result({"key": key, "value": value}, _text(value))


def _value(config: Config, key: str) -> object:
    value: Any = config.everything()
    for step in _steps(key, value):
        if not isinstance(value, dict) or step not in value:
            raise NotFound(
                f"There is no setting {one_line(key, 80)!r}.", "`zero config` lists them."
            )
        value = value[step]
    return value


@command("config set")
def set_(
    caller: Caller,
    config: Config,
    changes: Changes,
    key: Key,
    value: Annotated[str, Argument(help="Read as YAML: 5, never, [python, bot.py].")],
) -> Result:
    """Change one setting, at once. The file keeps its comments."""
    check_text(key + value, limits.SETTING_CHARACTERS, "setting")
    parsed = YamlDocument("The value", f"value: {value}".encode()).root["value"]
    config.change(_changeable(key, config, caller), parsed)
    changes.fire()
    return Result({"key": key}, f"Set {key}.")


@command("config unset")
def unset(caller: Caller, config: Config, changes: Changes, key: Key) -> Result:
    """Reset one setting to its default."""
    if not config.problem:  # else the key may be the wrong one that is being taken out
        _value(config, key)
    config.change(_changeable(key, config, caller), None)
    changes.fire()
    return Result({"key": key}, f"Unset {key}.")


@command("auth")
async def auth(
    caller: Caller,
    plugins: Plugins,
    secrets: Secrets,
    topics: Topics,
    poller: Poller,
    name: Annotated[str | None, Argument(help="Which token. With none, list them.")] = None,
    remove: Annotated[bool, Option("--remove", help="Forget the stored token.")] = False,
) -> Result:
    """Store a token, typed or piped in, where only you can read it."""
    if name is None:
        rows = {
            each: secrets.variable(each) or ("stored" if secrets.get(each) else "not set")
            for each in plugins.secrets
        }
        return Result({"tokens": rows}, columns(rows.items()) or "No plugin needs a token.")
    if name not in plugins.secrets:
        raise NotFound(f"No plugin needs a token named {one_line(name, 60)!r}.", "See `zero auth`.")
    if remove:
        secrets.store(name, None)
        return Result({"name": name, "stored": False}, f"Forgot the {name} token.")
    plugin, secret = plugins.secrets[name].plugin, plugins.secrets[name].value
    found = await ask_for_token(caller, secrets, plugin, secret)
    for topic in topics.all():
        if (health := poller.health(topic.id)).trouble:
            if (source := plugins.sources.get(topic.source)) and source.plugin is plugin:
                health.not_before = 0  # the wait was asked of the old token
            poller.hint(topic.id)
    variable = secrets.variable(name)
    return Result(
        {"name": name, "stored": True, "check": found},
        f"Stored the {name} token. {found}".strip(),
        warnings=[f"The hub has {variable} set, which comes first."] if variable else [],
    )


def _changeable(key: str, config: Config, caller: Caller) -> list[str]:
    steps = _steps(key, config.everything())
    if steps[0] == "remote":
        only_here(caller)
    return steps


def _steps(key: str, settings: Any) -> list[str]:
    """Split a key at its dots. A host name keeps its own: quoted, or already in the settings."""
    steps = []
    while key:
        known = [name for name in settings or () if f"{key}.".startswith(f"{name}.")]
        if key.startswith('"') and '"' in key[1:]:
            step, _, key = key[1:].partition('"')
        else:
            step = max(known, key=len, default=key.partition(".")[0])
            key = key[len(step) :]
        key = key.removeprefix(".")
        steps.append(step)
        settings = settings[step] if known and isinstance(settings.get(step), dict) else None
    if not steps or not all(steps):
        raise InvalidInput("That is not a setting's name.", "`zero config` lists them.")
    return steps


def _text(value: object) -> str:
    return _as_yaml(encode(value))


@functools.lru_cache(maxsize=2)  # writing YAML takes longer than all the rest of a call
def _as_yaml(encoded: bytes) -> str:
    text = io.StringIO()
    yaml().dump(msgspec.json.decode(encoded), text)
    return text.getvalue().removesuffix("...\n")
