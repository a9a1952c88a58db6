import enum
from pathlib import Path
from typing import Annotated, Literal

import psutil
import pytest
import typer
from typer.exceptions import TyperException

from zero_hub.api import Option, Permission
from zero_hub.cli.plain_values import convert_plain_values


class Size(enum.Enum):
    SMALL = 1
    LARGE = "1"


WORDS = [
    *("", " ", "0", "1", "007", "5", "6", "1.0", "1.5", "1.", ".5", "1.2.3", ".", "-1", "+1", " 1"),
    *("1_0", "1e1", "nan", "inf", "٣", "9" * 400, "9" * 5000, "auto", "AUTO", "null", "\udcff"),
]


def outcome(hint, default, argv, plain):
    def declaration(value=default): ...

    declaration.__annotations__ = {"value": hint}
    app = typer.Typer(add_completion=False)
    app.command()(declaration)
    command = typer.main.get_command(app)
    if plain:
        convert_plain_values(command.params[0])
    try:
        return repr(command.make_context("try", list(argv)).params)
    except TyperException as error:
        return str(error)


@pytest.mark.parametrize(
    ("hint", "default"),
    [
        (str, "text"),
        (str | None, None),
        (list[str] | None, None),
        (list[int], [1]),
        (int, 3),
        (float, 3),
        (Path | None, None),
        (Permission, Permission.PLAN),
        (Size | None, None),
        (Literal["auto", 1], 1),
        (Annotated[int, Option(min=1, max=5)], 2),
        (Annotated[int, Option(min=1, max=5, clamp=True)], 2),
        (Annotated[float, Option(gt=1)], 2),
        (Annotated[str, Option(pattern="^a")], "a"),
        (Annotated[str, Option(parser=str.upper)], "a"),
        (Annotated[Permission, Option(case_sensitive=False)], "plan"),
    ],
)
def test_a_value_is_taken_or_refused_just_as_typer_would(hint, default):
    for argv in [[], ["--value=1", "--value=5"], *([f"--value={word}"] for word in WORDS)]:
        assert outcome(hint, default, argv, True) == outcome(hint, default, argv, False), argv


@pytest.mark.skipif(not psutil.LINUX, reason="it reads the hub's memory maps")
def test_everyday_commands_leave_pydantic_unloaded(daemon):
    def loaded():
        return any("pydantic" in each.path for each in psutil.Process(daemon.pid).memory_maps())

    daemon.add_agent("sh", "cat >/dev/null")
    task = daemon.ok("spawn", "Wait", "--permissions=unrestricted")
    daemon.ok("wait", task)
    daemon.ok("why", task, "--limit=5")
    assert not loaded()
    assert "--limit" in daemon.fails("why", task, "--limit=many")
    assert loaded()
