import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import clis, tools
from tests.support.git import repository
from tests.support.steps import Question, Shell, Tool, Write
from zero_claude import approvals
from zero_hub.api import Permission
from zero_hub.api.agents import Answer, AskState
from zero_hub.testing import Hub, wait_for

# The CLI is opened first, since it may be in a folder that only root can enter.
AS_NOBODY = """
chown -R 65534:65534 "$HOME/.."
exec setpriv --reuid=65534 --regid=65534 --clear-groups /dev/fd/3 "$@" 3<"$0"
"""


@pytest.fixture
def unprivileged(model):
    """A hub whose Claude Code is not root, in a folder that another user can be given."""
    with tempfile.TemporaryDirectory() as root:
        hub = Hub(Path(root).resolve())
        model.install(hub, "claude")
        if os.geteuid() == 0:
            command = ["sh", "-c", AS_NOBODY, clis.path("claude")]
            role = {"prompt": "With a role, the instructions are in that folder too."}
            hub.configure(providers={"claude": {"command": command}}, agent={"builder": role})
        hub.start()
        yield hub
        hub.stop()


def test_unrestricted_asks_only_questions_and_still_holds_to_a_profile(unprivileged, model):
    hub = unprivileged
    hub.configure(agent={"builder": {"permission": {"bash": {"*": "allow", "mkdir *": "deny"}}}})
    model.script(Shell("id -u > ../user"), Write(hub.root / "outside.txt", "x"), Shell("mkdir no"))
    model.script(Question("Which colour?", ("Red", "Blue")), "Done")
    task = hub.spawn("Go", "--permissions", "unrestricted")
    (ask,) = hub.data("list", "--all")["asks"]
    assert ask["question"] == "Which colour?"
    hub.ok("answer", ask["id"], "--option", 2)
    assert "Done" in hub.ok("wait", task)
    assert int((hub.root / "user").read_text()) != 0
    assert (hub.root / "outside.txt").exists()
    assert not (hub.folder / "no").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root is refused")
@pytest.mark.parametrize("how", [[], ["--terminal"]])
def test_root_is_told_why_it_cannot_be_unrestricted(hub, model, talk, how):
    tools.program("tmux")
    model.install(hub, "claude")
    row = talk.begin("--permissions", "unrestricted", *how).rest()
    assert row["detail"].startswith("Claude Code refuses `unrestricted` permissions to root.")
    assert "will be tried again" not in row["detail"]
    assert row["queued"] == 1
    if not how:
        assert talk.send("Go on", "--permissions", "auto").result() == "ok"


def test_an_effort_that_it_would_ignore_is_refused(hub, model, talk):
    model.install(hub, "claude")
    hub.configure(providers={"claude": {"effort": "hihg"}})
    detail = talk.begin().rest()["detail"]
    assert detail.startswith("Claude Code has no effort 'hihg'. It has low, medium, high")
    assert model.requests == []


def test_always_saves_only_the_rule_on_the_card(hub, model, talk):
    model.install(hub, "claude")
    model.script(Shell("zero tasks"), Shell("mkdir made"), Write(hub.folder / "a.txt", "a"))
    card = talk.begin("--permissions", "approval-required").answer("--always")
    assert talk.card()["always"] == ""  # for an edit it suggests a whole mode
    saved = json.loads((hub.folder / ".claude/settings.local.json").read_text())
    (rule,) = saved["permissions"].pop("allow")
    assert card["always"] == f"{rule} in all of the repository {hub.folder} and its worktrees"
    assert saved == {"permissions": {}}


def test_always_names_the_place_where_the_rule_is_saved(hub, model, talk):
    model.install(hub, "claude")
    (main := hub.root / "main").mkdir()
    tree = ["git", "worktree", "add", "-q", hub.root / "tree"]
    subprocess.run(tree, cwd=repository(main), env=hub.env, check=True)
    (deep := hub.root / "tree/deep").mkdir()
    model.script(Shell("mkdir made"), "Made")
    card = talk.begin("--permissions", "approval-required", "--cwd", deep).answer("--always")
    assert talk.result() == "Made"
    assert card["always"].endswith(f"in all of the repository {main} and its worktrees")
    assert [saved.parents[1] for saved in hub.root.rglob("settings.local.json")] == [main]


def test_words_with_a_yes_reach_a_turn_that_it_began_itself(hub, model, talk):
    model.install(hub, "claude", allow=["Bash(cat *)"])
    os.mkfifo(pipe := hub.folder / "pipe")
    model.script(Shell("cat pipe", background=True), "Started", Shell("mkdir made"))
    talk.begin("--permissions", "approval-required")
    wait_for(lambda: hub.zero("result", talk.task).stdout.strip() == "Started")
    pipe.write_text("built\n")
    talk.answer("--yes", "Only this once")
    assert "Only this once" in model.request(4).new


def test_several_questions_share_a_card():
    options = [{"label": "Red..."}, {"label": "Blue", "description": "Calm"}]
    questions = [
        {"question": "Which?", "options": options, "multiSelect": True},
        {"question": "Why?", "options": options[:1]},
    ]
    request = {"tool_name": "AskUserQuestion", "input": {"questions": questions}}
    card = approvals.card_for(request, Path("/"), Permission.AUTO)
    assert [(p.question, p.multiple) for p in card.parts] == [("Which?", True), ("Why?", False)]
    assert card.parts[0].options == ("Red", "Blue")  # dots would make it an option for words
    assert card.body == "Blue: Calm"
    answer = Answer(AskState.ANSWERED, parts=(("Red", "Blue"), ("Because",)))
    given = approvals.decision(request, answer, "auto")["updatedInput"]
    assert given["answers"] == {"Which?": "Red, Blue", "Why?": "Because"}


def test_an_expired_prompt_is_a_refusal(hub, model, talk):
    model.install(hub, "claude")
    model.script(Shell("mkdir made"), "Without it")
    talk.begin("--permissions", "approval-required").card()
    hub.advance(3601)
    model.heard("did not answer in time")
    assert talk.result() == "Without it"
    assert not (hub.folder / "made").exists()


def test_a_subagents_words_are_not_the_answer(hub, model, talk):
    model.install(hub, "claude")
    brief = {"description": "Look", "prompt": "Look around", "run_in_background": False}
    model.script(Tool("Agent", brief), Shell("mkdir made"), "Inner", "Outer")
    assert talk.begin("--permissions", "approval-required").answer("--yes")["code"] == "mkdir made"
    assert talk.result() == "Outer"
    assert talk.entries("said") == ["Outer"]
