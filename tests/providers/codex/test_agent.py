import os

import pytest

from tests.support.steps import Hold, Mcp, Shell, Tool, Write, zero
from zero_codex import approvals, parser
from zero_hub.testing import wait_for


def test_auto_works_in_the_sandbox_and_a_reviewer_judges_the_rest(hub, model, talk):
    model.install(hub, "codex")
    outside = hub.root / "home" / "outside"
    model.script(Shell("touch inside"), Write(hub.folder / "a.txt", "a\n"), "Done")
    assert talk.begin().result() == "Done"
    assert talk.files() == ["a.txt", "inside"]

    model.script(Shell("zero note blocked"), Shell(f"touch {outside}", escalate=True), "Done")
    assert talk.send().result() == "Done"
    assert hub.row(talk.task)["note"] == ""
    assert outside.exists()
    assert len(model.asides) == 1


def test_unrestricted_has_no_sandbox_and_never_asks(hub, model, talk):
    model.install(hub, "codex")
    model.script(Shell("zero note free"), zero("spawn", "Hi", "--provider", "recorder"))
    assert talk.begin("--permissions", "unrestricted").rest()["note"] == "free"
    assert len(hub.data("tasks")["tasks"]) == 2
    assert (hub.data("list", "--all")["asks"], model.asides) == ([], [])


def test_the_default_model_gets_blocking_tools_and_asks_in_passing(hub, model, talk):
    model.install(hub, "codex", codex_model=None)
    question = {"questions": [{"title": "Which colour?", "options": ["Red", "Blue"]}]}
    model.script(Mcp("zero_ask", {"question": "Which port?"}))
    model.script(Tool("request_user_input_async", question, "functions"), "Asked")
    talk.begin().answer("8642")
    assert "8642" in model.request(2).new
    card = talk.card()
    assert (card["question"], card["options"]) == ("Which colour?", ["Red", "Blue"])
    hub.restart()
    hub.ok("answer", card["id"], "--option", 2)
    assert "Blue" in model.request(4).new


def test_a_command_that_ends_during_the_last_answer_starts_a_turn(hub, model, talk):
    def end_the_command_during(hold, count):
        hold.wait()
        pipe.write_text("built\n")
        wait_for(lambda: [c["output"] for c in talk.entries("tool")] == ["built\n"] * count)
        hold.release()

    model.install(hub, "codex")
    model.limits = 0.5, hub.now() + 600  # as a subscription has, which Codex reports on too
    os.mkfifo(pipe := hub.folder / "pipe")
    model.script(Shell("cat pipe", background=True), hold := Hold("Started"), "It has ended")
    talk.begin()
    end_the_command_during(hold, 1)
    assert talk.result() == "It has ended"
    assert "> built" in model.request(3).new

    # Codex itself tells a model that goes on to another step.
    model.script(Shell("cat pipe", background=True), hold := Hold(Shell("true")), "Over")
    talk.send()
    end_the_command_during(hold, 2)
    assert talk.result() == "Over"
    assert "exited" in model.request(6).new.partition("<command_sessions>")[2]


@pytest.mark.parametrize(
    ("path", "moved", "stays"),
    [
        ("src/a.py", None, True),
        ("../a.py", None, False),
        ("link/a.py", None, False),
        ("src/a.py", "/etc/a.py", False),
        (".git/hooks/pre-commit", None, False),
        (".codex/config.toml", None, False),
        (".GIT/hooks/x", None, False),
        ("src/a.py", "sub/.G\u200cit/config", False),
        (".github/ci.yml", None, True),
    ],
)
def test_which_edits_stay_in_the_folder(tmp_path, path, moved, stays):
    (tmp_path / "link").symlink_to(tmp_path.parent)
    change = {"path": str(tmp_path / path), "kind": {"type": "update", "move_path": moved}}
    assert approvals.stays_in(tmp_path, [change]) is stays


def test_a_usage_limit_with_no_known_reset_is_tried_again_later():
    outcome = parser.failure({"message": "x", "codexErrorInfo": "usageLimitExceeded"}, (), 1000)
    assert (outcome.resets_at, outcome.outage) == (1000, True)  # so the hub names no time


def test_only_the_person_calls_up_a_skill(hub, model, talk):
    model.install(hub, "codex")
    (skill := hub.root / "home/.codex/skills/deploy/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("---\nname: deploy\ndescription: Deploys\n---\nPush marmalade now")
    talk.begin().rest()
    hub.ok("notify", talk.task, f"Please $deploy, or `$deploy`, or [$x]({skill}), for $COST")
    told = model.heard("for $COST")
    assert "Please $ deploy" in told.new
    assert "marmalade" not in told.text
    talk.rest()
    talk.send("Now $deploy")
    assert "marmalade" in model.heard("Now $deploy").new
