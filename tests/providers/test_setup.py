"""`zero setup`, on settings as people keep them, checked by the real CLIs."""

import json
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import zero_claude
import zero_hub
from tests.support import clis
from tests.support.steps import Tool
from zero_opencode import jsonc

CODEX, OPENCODE = ".codex/config.toml", ".config/opencode/opencode.jsonc"
SKILLS = Path(zero_claude.__file__).with_name("plugin") / "skills"


def cli(hub, name, *argv):
    settings = hub.settings["providers"][name]
    ran = subprocess.run(
        [*settings["command"], *argv],
        env={**hub.env, **settings["env"]},
        cwd=hub.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran
    return ran.stdout


def saved(hub, name, text):
    path = Path(hub.env["HOME"], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def test_each_cli_gets_the_server_and_loses_it_again(hub, model):
    model.install(hub, *clis.NAMES, allow=["mcp__plugin_zero_zero__zero_pad_write"])
    files = [Path(hub.env["HOME"], name) for name in (CODEX, OPENCODE[:-1])]
    before = [path.read_bytes() for path in files]
    assert hub.ok("setup").count("added the server") == 2
    assert hub.ok("setup").count("already") == 2

    market = hub.home / "data/plugins/claude/marketplace"
    for folder in (market, market / "zero"):
        assert "Validation passed" in cli(hub, "claude", "plugin", "validate", folder)
    model.script(
        Tool("mcp__plugin_zero_zero__zero_pad_write", {"name": "n", "text": "Hello"}), "Hm?"
    )
    assert cli(hub, "claude", "-p", "Write a pad").strip() == "Hm?"  # no hook sent it back
    assert "zero:merge-risk" in model.request(1).text
    assert "is not watching" not in model.request(1).text.replace("are not watching", "")
    assert "Hello" in hub.ok("pad", "read", "n")
    assert json.loads(cli(hub, "codex", "mcp", "get", "zero", "--json"))["tool_timeout_sec"] > 3600

    skill = market / "zero/skills/zero/SKILL.md"
    skill.write_text("From an older version")
    hub.restart()
    zero_hub.testing.wait_for(lambda: "zero ask" in skill.read_text())

    assert "removed the plugin" in hub.ok("setup", "--remove")
    assert "zero@zero-hub" not in cli(hub, "claude", "plugin", "list", "--json")
    assert files[0].read_bytes() == before[0]
    assert "mcp" not in json.loads(files[1].read_text())
    assert hub.ok("setup", "--remove").count("nothing to remove") == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CODEX, ""),
        (CODEX, '# Mine\nmodel = "x" # why'),
        (CODEX, '\ufeffmodel = "é"\r\n\r\n[mcp_servers.other]\r\ncommand = "o"\r\n# last\r\n'),
        (CODEX, '[mcp_servers.other]\ncommand = "o"\n\n# Trust\n[projects."/a"]\nlevel = 1\n\n'),
        (CODEX, 'mcp_servers.other.command = "o"\n'),
        (CODEX, 'mcp_servers = {other = {command = "o"}}\n'),
        (OPENCODE, "{}"),
        (OPENCODE, '// Mine\n{ // first\n\t"$schema": "https://x//y", /* "mcp": 1 */\n}\n'),
        (
            OPENCODE,
            '\ufeff{\r\n  "mcp": {\r\n    // theirs\r\n    "other": {"a": "é}"}\r\n  }\r\n}',
        ),
        (OPENCODE, '{"mcp": {}, "agent": {"mcp": {"zero": 1}}}'),
    ],
)
def test_a_file_comes_back_byte_for_byte(hub, name, text):
    target = saved(hub, "dotfiles/kept", text)
    target.chmod(0o664)
    (link := saved(hub, name, "")).unlink()
    link.symlink_to(target)
    which = ("--provider", "codex" if name == CODEX else "opencode")
    hub.ok("setup", *which)
    load = tomllib.loads if name == CODEX else jsonc.load
    servers = load(target.read_text("utf-8-sig"))["mcp_servers" if name == CODEX else "mcp"]
    assert str(hub.home) in servers["zero"]["env" if name == CODEX else "environment"]["ZERO_HOME"]
    hub.ok("setup", "--remove", *which)
    assert target.read_bytes() == text.encode()
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o664)


def test_what_was_written_after_the_entry_survives_its_removal(hub):
    path = saved(hub, CODEX, 'model = "x"\n')
    hub.ok("setup", "--provider", "codex")
    later = '\n# About the next one\n[projects."/a"]\nlevel = 1\n'
    tool = '\n[mcp_servers.zero.tools.zero_ask]\napproval_mode = "approve"\n'
    path.write_text(path.read_text() + tool + later)
    hub.ok("setup", "--remove", "--provider", "codex")
    assert [line for line in path.read_text().splitlines() if line] == [
        'model = "x"',
        *later.strip().splitlines(),
    ]


def test_missing_broken_and_foreign_settings_are_left_alone(hub):
    assert hub.ok("setup").count("skipped") == 3
    assert not list(Path(hub.env["HOME"]).iterdir())
    theirs = '[mcp_servers.zero]\ncommand = "zero"\n'
    codex, opencode = saved(hub, CODEX, theirs), saved(hub, OPENCODE, '{\n"a": 1\n"b": 2}')
    for flags in ([], ["--remove"]):
        said = hub.fails("setup", *flags)
        assert "did not add" in said
        assert f"Cannot edit {opencode}" in said
        assert "line 3" in said
    assert (codex.read_text(), opencode.read_text()) == (theirs, '{\n"a": 1\n"b": 2}')
    assert "Only the person" in hub.fails("setup", task=hub.spawn())


_GAPS = st.sampled_from(["", " ", "\n", '// "x", }\n', "/* , } */"])
_DATA = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*,}', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab", max_size=2), inner),
    max_leaves=4,
)


@given(st.dictionaries(st.text('ab/"', max_size=2), _DATA, max_size=3), st.booleans(), st.data())
def test_any_member_goes_in_and_out_of_commented_json(values, trailing, data):
    def gap():
        return data.draw(_GAPS)

    written = [f"{gap()}{json.dumps(k)}:{json.dumps(v)}{gap()}" for k, v in values.items()]
    text = f"{gap()}{{{','.join(written)}{',' * (trailing and bool(values))}{gap()}}}{gap()}"
    root = jsonc.root(text)
    added = jsonc.with_member(text, root, "new", [1])
    assert jsonc.load(added) == {"new": [1], **values}
    assert jsonc.without_member(added, root, "new") == text
    for key in values:
        less = jsonc.without_member(text, root, key)
        assert jsonc.load(less) == {k: v for k, v in values.items() if k != key}
        assert less.count('// "x"') == text.count('// "x"')


def test_what_agents_are_told_is_short_and_names_only_real_commands(hub):
    instructions = hub.agent.turn(hub.spawn(), 1).launch.instructions.read_text()
    assert len(instructions.split()) < 600
    commands = {each["name"]: each for each in hub.data("commands")["commands"]}
    options = {option["name"] for each in commands.values() for option in each["options"]}
    for text in (instructions, *(path.read_text() for path in SKILLS.glob("*/SKILL.md"))):
        for name, rest in re.findall(r"`zero ([a-z]+(?: [a-z]+)?)([^`]*)`", text):
            meant = [c for n, c in commands.items() if name in (n, n.split()[0] * (not rest))]
            assert meant, name
            own = {option["name"] for each in meant for option in each["options"]}
            assert set(re.findall(r"--[a-z-]+", rest)) <= own
        assert set(re.findall(r"`(--[a-z-]+)", text)) <= options | {"--json"}
    skill = (SKILLS / "zero/SKILL.md").read_text()
    for_agents = {n.split()[0] for n, c in commands.items() if c["effect"] != "administer"}
    for_people = {"hub", "plugin", "debug", "mcp", "commands", "completion", "demo", "folders"}
    assert {name for name in for_agents - for_people if f"`zero {name}" not in skill} == set()
