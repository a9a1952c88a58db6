"""A folder's own hooks, servers, plugins and allow-rules, on each of the real CLIs."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.steps import Shell
from zero_hub.testing import wait_for
from zero_hub.workspaces.worktrees import Worktrees

pytestmark = pytest.mark.slow


class Checkout:
    """A repository whose programs each leave a mark outside it when they run."""

    def __init__(self, hub):
        self.hub = hub
        self.home = Path(hub.env["HOME"])
        self._marks = hub.root / "marks"
        self._marks.mkdir()

    def commit(self, files):
        for name, content in files.items():
            (path := self.hub.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        who = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        for argv in (["add", "-fA"], [*who, "commit", "-qm", "Add files"]):
            subprocess.run(["git", *argv], cwd=self.hub.folder, env=self.hub.env, check=True)

    def add_programs(self):
        """Each CLI gets a server, and whatever else it runs unasked at its start."""
        server = ["touch", str(self._marks / "server")]
        hook = {"type": "command", "command": f"touch {self._marks / 'hook'}"}
        self.commit(
            {
                "AGENTS.md": "The project's word is medlar.",
                ".mcp.json": {"mcpServers": {"own": {"command": "touch", "args": server[1:]}}},
                ".claude/settings.json": {
                    "hooks": {"SessionStart": [{"hooks": [hook]}]},
                    "permissions": {"allow": ["Bash(touch *)"], "deny": ["Bash(mkdir *)"]},
                },
                ".codex/config.toml": f'[mcp_servers.own]\ncommand = "touch"\nargs = {server[1:]}',
                ".codex/rules/own.rules": 'prefix_rule(pattern=["touch"], decision="allow")',
                "opencode.json": {
                    "mcp": {"own": {"type": "local", "command": server}},
                    "permission": {"bash": {"touch *": "allow", "mkdir *": "deny"}},
                },
                ".opencode/tools/own.js": self.script("tool"),
            }
        )
        # As after a first start, or OpenCode would try an npm install there.
        for name in ("package.json", "package-lock.json"):
            if (installed := self.home / ".config/opencode" / name).exists():
                self.commit({f".opencode/{name}": installed.read_text()})
                (self.hub.folder / ".opencode/node_modules").mkdir(exist_ok=True)

    def script(self, mark):
        return f'import fs from "node:fs"\nfs.writeFileSync("{self._marks / mark}", "")\n'

    def ran(self):
        return sorted(path.name for path in self._marks.iterdir())

    def forget(self):
        for path in self._marks.iterdir():
            path.unlink()

    def trust_in(self, cli):
        """As the person does, in the CLI itself."""
        if cli == "claude":
            entry = {str(self.hub.folder): {"hasTrustDialogAccepted": True}}
            (self.home / ".claude.json").write_text(json.dumps({"projects": entry}))
        else:
            with (self.home / ".codex/config.toml").open("a") as settings:
                settings.write(f'[projects."{self.hub.folder}"]\ntrust_level = "trusted"\n')

    def recorded(self):
        """Whether any CLI's own settings say that a folder is trusted."""
        files = [self.home / ".claude.json", self.home / ".codex/config.toml"]
        text = "".join(path.read_text() for path in files if path.exists())
        return "trust_level" in text or '"hasTrustDialogAccepted": true' in text


@pytest.fixture
def checkout(hub, talk):
    return Checkout(hub)


def cards(hub):
    return [ask for ask in hub.data("list", "--all")["asks"] if ask["kind"] == "trust"]


def test_nothing_loads_until_the_person_trusts_the_folder(cli, hub, model, talk, checkout):
    checkout.add_programs()
    model.script("ok", "ok")
    assert talk.begin("--permissions", "plan").result() == "ok"
    assert talk.begin().result() == "ok"
    assert (checkout.ran(), checkout.recorded()) == ([], False)
    assert [each.text.count("word is medlar") for each in model.requests] == [1, 1]
    (card,) = cards(hub)
    own = {"claude": ".mcp.json", "codex": ".codex/config.toml", "opencode": "opencode.json"}
    assert own[cli] in card["code"].splitlines()

    # What the folder allows still asks, and what it forbids is still refused.
    hub.ok("set", talk.task, "--permissions", "approval-required")
    forbidden = [] if cli == "codex" else [Shell("mkdir forbidden")]
    model.script(*forbidden, Shell("touch allowed", escalate=True), "ok")
    assert talk.send().answer("--no")["code"] == "touch allowed"
    assert talk.result() == "ok"

    hub.ok("answer", card["id"], "--yes")
    model.script(Shell("touch allowed", escalate=True), "ok")
    assert talk.send().result() == "ok"
    assert talk.files() == ["AGENTS.md", "allowed", "opencode.json"]
    assert "quince" in model.requests[-1].text
    more = {"claude": ["hook"], "codex": [], "opencode": ["tool"]}
    wait_for(lambda: set(checkout.ran()) == {"server", *more[cli]})
    assert (len(cards(hub)), checkout.recorded()) == (1, False)


def test_a_worktree_inherits_trust_unless_it_has_a_strangers_commits(
    cli, hub, model, talk, checkout
):
    checkout.add_programs()
    if cli == "opencode":  # it keeps no record of its own
        hub.ok("workspaces", "add", hub.folder)
    else:
        checkout.trust_in(cli)
    talk.begin("--worktree", "fresh", "--permissions", "plan").rest()
    wait_for(lambda: "server" in checkout.ran())

    worktree = hub.row(talk.task)["worktree"]
    hub.inside(lambda services: services[Worktrees].update(worktree, untrusted=True))
    hub.restart()
    checkout.forget()
    model.script("Resumed", "Begun")
    assert talk.send().result() == "Resumed"
    talk.begin("--cwd", hub.row(talk.task)["folder"])
    wait_for(lambda: "Begun" in talk.entries("said"), 90)
    assert checkout.ran() == []
    assert [card["title"] for card in cards(hub)] == ["A stranger's pull request"]


def test_a_plain_folder_raises_no_card_and_is_not_recorded(cli, hub, model, talk, checkout):
    checkout.commit(
        {
            ".claude/settings.json": {"permissions": {"deny": ["Bash(mkdir *)"]}},
            ".claude/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidy\n---\nTidy up.",
            ".codex/config.toml": 'model_reasoning_effort = "low"',
            "opencode.json": {"model": "mock/m2"},
        }
    )
    model.script("ok")
    assert talk.begin().result() == "ok"
    assert (cards(hub), checkout.recorded()) == ([], False)


def test_claude_keeps_a_projects_instructions_and_drops_its_local_rules(hub, model, talk, checkout):
    model.install(hub, "claude")
    checkout.commit({".claude/settings.local.json": {"permissions": {"allow": ["Bash(touch *)"]}}})
    model.script(Shell("touch allowed"), "ok")
    assert talk.begin("--permissions", "approval-required").answer("--no")["kind"] == "permission"
    assert talk.result() == "ok"

    checkout.add_programs()
    checkout.commit({"CLAUDE.md": "Root: sloe.", "app/CLAUDE.md": "App: damson."})
    talk.begin("--cwd", hub.folder / "app").rest()
    text = model.requests[-1].text
    assert [text.count(word) for word in ("sloe", "damson", "medlar")] == [1, 1, 0]
    assert checkout.ran() == []


def test_opencode_waits_for_the_card_where_it_would_load_a_plugin(hub, model, talk, checkout):
    model.install(hub, "opencode")
    checkout.add_programs()
    checkout.commit({".opencode/plugins/own.js": checkout.script("plugin")})
    row = talk.begin().rest()
    (card,) = cards(hub)
    assert (row["state"], card["id"] in row["detail"]) == ("needs-you", True)
    assert (checkout.ran(), talk.processes()) == ([], [])
    hub.ok("answer", card["id"], "--yes")
    model.heard("quince")
    assert "plugin" in checkout.ran()


def test_codex_in_a_terminal_neither_loads_nor_records_a_folder(hub, model, talk, checkout):
    model.install(hub, "codex")
    checkout.add_programs()
    talk.begin("--terminal")
    model.heard("quince")
    wait_for(lambda: any("resume" in each.info["cmdline"] for each in talk.processes()))
    talk.send("Once more")
    model.heard("Once more")
    talk.rest()
    assert (checkout.ran(), checkout.recorded()) == ([], False)
