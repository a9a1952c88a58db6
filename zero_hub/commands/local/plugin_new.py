"""`zero plugin new`, which writes on the caller's side."""

import re
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Annotated, Literal

from zero_hub.api import (
    API_VERSION,
    Argument,
    Caller,
    Command,
    Effect,
    InvalidInput,
    Option,
    Result,
    ZeroError,
    command,
    hookimpl,
    one_line,
)
from zero_hub.config.schema import CoreSettings

_TEMPLATES = Path(__file__).with_name("templates")


@command("plugin new", Effect.WRITE)
def new(
    caller: Caller,
    name: Annotated[str, Argument(help="Lower-case letters, digits, - and _.")],
    kind: Annotated[
        Literal["source", "provider", "notifier"], Option(help="What it gives.")
    ] = "source",
) -> Result:
    """Write ./NAME: a small working plugin, with a test and a README."""
    if not re.fullmatch(r"[a-z][a-z0-9]{0,19}([-_][a-z0-9]{1,12}){0,2}", name):
        raise InvalidInput(
            f"{one_line(name, 60)!r} cannot name a plugin.", "Use a short name like my-tracker."
        )
    plugin = re.sub(r"^zero[-_]", "", name).replace("-", "_")
    module, folder = f"zero_{plugin}", caller.path(name)
    if not plugin.isidentifier() or plugin in CoreSettings.__struct_fields__ or find_spec(module):
        raise InvalidInput(f"The name {plugin} is taken, or cannot be used.", "Choose another.")
    values = {
        "plugin": plugin,
        "module": module,
        "folder": name,
        "dist": module.replace("_", "-"),
        "Name": plugin.title().replace("_", ""),
        "api": API_VERSION,
    }
    files = {
        "pyproject.toml": "pyproject.toml.txt",
        "README.md": f"{kind}/README.txt",
        f"{module}/__init__.py": f"{kind}/plugin.txt",
        f"tests/test_{plugin}.py": f"{kind}/test.txt",
    }
    try:
        folder.mkdir()
        for path, template in files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            text = Template((_TEMPLATES / template).read_text("utf-8")).substitute(values)
            (folder / path).write_text(text, "utf-8")
        (folder / module / "py.typed").touch()
    except OSError as error:
        raise ZeroError(
            f"Cannot write {folder}: {error.strerror}.", "Choose another name."
        ) from None
    return Result(
        {"path": folder, "plugin": plugin, "files": list(files)},
        f"Wrote {name}/. The plugin is {name}/{module}/__init__.py.\n"
        f"Try it with `zero plugin install -e ./{name}`; its README has the rest.",
    )


@hookimpl
def zero_commands() -> list[Command]:
    return [new]
