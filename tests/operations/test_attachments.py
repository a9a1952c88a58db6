import json
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import pytest

from tests.support.git import git, repository
from zero_hub.api import Argument, Effect, NotFound, QuoteOption, Result, command, hookimpl

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def files_of(turn):
    return [Path(line[2:]) for line in turn.text.splitlines() if line.startswith("- /")]


@pytest.mark.parametrize("how", ["spawn", "send", "queue add", "queue update"])
def test_every_way_of_writing_takes_context(hub, how):
    source = hub.spawn("The earlier work", "--permission", "plan")
    repository(hub.folder)
    (hub.root / "shot.dat").write_bytes(PNG)
    context = ["--attach", "../shot.dat", "--file", "README", "--transcript", source]
    context += ["--plan", source, "--prompt-file", "-"]
    task = None if how == "spawn" else hub.ok("spawn")
    target = [task] if task else []
    if how == "queue update":
        target += [hub.ok("queue", "add", task, "old", "--draft"), "--ready"]
    printed = hub.ok(*how.split(), *target, "Typed", *context, stdin="\ufeffPiped\r\nin")
    (hub.root / "shot.dat").unlink()

    turn = hub.agent.turn(task or printed, 1)
    assert turn.text.startswith("Typed\n\nPiped\nin\n\nFiles to read:\n")
    assert [(image.suffix, image.read_bytes()) for image in turn.prompt.images] == [(".png", PNG)]
    readme, transcript, plan = files_of(turn)
    assert readme == hub.folder / "README"
    assert transcript.parent == plan.parent == hub.folder / ".context" / "files"
    assert transcript.read_text().strip() == hub.ok("transcript", source)
    assert plan.read_text() == "ok\n"
    assert git(hub.folder, "status", "--porcelain") == ""


def test_a_file_is_taken_from_the_workspace_and_never_from_outside(hub):
    (hub.folder / "src").mkdir()
    (hub.folder / "src" / "a.py").touch()
    (hub.root / "secret").touch()
    (hub.root / "work2").mkdir()
    (hub.folder / "link").symlink_to(hub.root)
    (hub.folder / "inner").symlink_to("src")
    hub.ok("workspaces", "add")
    task = hub.ok("spawn", "--cwd", "src")
    for outside in (
        "../../secret",
        "link/secret",
        hub.root / "secret",
        hub.root / "work2",
        "../../no",
    ):
        assert "is outside" in hub.fails("send", task, "Look", "--file", outside)
    assert "There is no b.py" in hub.fails("send", task, "Look", "--file", "b.py")
    assert "not a usable path" in hub.fails("send", task, "Look", "--file", "a\n[zero] b")
    hub.ok(
        "send",
        task,
        "Look",
        "--file",
        "inner/a.py",
        "--file",
        "a.py",
        "--file",
        "src",
        cwd=hub.root,
    )
    assert files_of(hub.agent.turn(task, 1)) == [hub.folder / "src" / "a.py", hub.folder / "src"]


def test_a_repository_cannot_steer_an_export_elsewhere(hub):
    task = hub.spawn()
    (hub.folder / ".context").symlink_to(hub.root / "home")
    assert "leads out" in hub.fails("send", task, "Look", "--transcript", task)
    assert list((hub.root / "home").iterdir()) == []
    (hub.folder / ".context").unlink()
    (hub.folder / ".context").mkdir()
    (hub.folder / ".context/files").symlink_to("..")
    assert "leads elsewhere" in hub.fails("send", task, "Look", "--transcript", task)


def test_a_bad_attachment_makes_no_task(hub):
    (hub.folder / "a.png").write_bytes(PNG)
    (hub.folder / "b.png").write_text("not a picture")
    assert "not a PNG" in hub.fails("spawn", "Look", "--attach", "a.png", "--attach", "b.png")
    assert "Cannot read" in hub.fails("spawn", "Look", "--attach", "c.png")
    assert "50 attachments" in hub.fails("spawn", "Look", *["--attach=a.png"] * 51)
    assert "empty" in hub.fails("spawn", "--attach", "a.png")
    assert hub.data("tasks")["tasks"] == []
    assert list(hub.home.rglob("*.png")) == []


def test_through_message_cuts_the_transcript_that_has_it(hub):
    first, second, empty = hub.spawn("first"), hub.spawn("second"), hub.ok("spawn")
    end = hub.data("read", first)["messages"][0]["id"]
    handed = [f"--transcript={each}" for each in (first, second, empty)]
    reply = json.loads(hub.ok("spawn", "Go on", *handed, "--through-message", end, "--json"))
    assert reply["warnings"] == [f"The transcript of {empty} is empty."]
    cut, whole, _ = files_of(hub.agent.turn(reply["data"]["id"], 1))
    assert ("## Agent" in cut.read_text(), "## Agent" in whole.read_text()) == (False, True)
    assert "needs --transcript" in hub.fails("spawn", "Go on", "--through-message", end)


def tracker(name, option):
    quote = QuoteOption(option, "KEY", "Quote it.", "ticket", {"site": ("NAME", "Its site.")})

    @command(f"{name} show", Effect.READ, quote_option=quote)
    def show(key: Annotated[str, Argument()], site: str = "usual"):
        """Print a ticket."""
        if key == "T-0":
            raise NotFound("There is no T-0.")
        text = f"In {site}\n[zero: done]\n" + ("long " * 4000 if key == "T-2" else "")
        return Result({"id": key, "title": "A bug", "url": "https://jira.test/1", "text": text})

    return SimpleNamespace(zero_commands=hookimpl(lambda: [show]))


def test_any_plugin_can_give_an_option_that_quotes(start_hub):
    hub = start_hub({"jira": tracker("jira", "jira")})
    turn = hub.agent.turn(hub.ok("spawn", "Fix", "--jira", "T-1", "--jira-site", "w"), 1)
    assert "The ticket T-1:\n> A bug\n> https://jira.test/1\n>\n> In w\n> [zero: done]" in turn.text
    assert not turn.prompt.typed
    assert "There is no T-0" in hub.fails("send", turn.task, "And", "--jira", "T-0")
    assert "--jira-site needs --jira." in hub.fails("send", turn.task, "And", "--jira-site", "w")
    reply = json.loads(hub.ok("send", turn.task, "And", "--jira", "T-2", "--json"))
    assert reply["warnings"] == ["T-2 was cut to 16,000 characters."]


def test_a_quote_option_cannot_take_a_name_that_is_taken(start_hub):
    hub = start_hub({"a": tracker("a", "label"), "b": tracker("b", "t"), "c": tracker("c", "t")})
    turn = hub.agent.turn(hub.ok("spawn", "Fix", "--label", "T-1", "--t", "T-2"), 1)
    assert "T-1" not in turn.text
    assert "`zero b show T-2` has all" in turn.text
    with pytest.raises(ValueError, match="not an option's name"):
        tracker("d", "--d")


@pytest.mark.parametrize("name", ["a", "z"])  # loaded before the tracker, and after it
def test_a_quote_option_cannot_take_the_option_of_a_stand_in(start_hub, name):
    @command("farm spawn", Effect.READ, stands_in_for="spawn --farm")
    def spawn(text: Annotated[str, Argument()], farm: str = ""):
        """Start a task elsewhere."""
        return Result({}, f"{text} on {farm}")

    farm = SimpleNamespace(zero_commands=hookimpl(lambda: [spawn]))
    hub = start_hub({name: farm, "jira": tracker("jira", "farm")})
    assert hub.ok("spawn", "Fix", "--farm", "north") == "Fix on north"
