import pytest

from tests.support.git import commit, git, repository
from tests.support.tracker import add_rule, fates, rule_row, started, task_ids
from zero_hub import limits
from zero_hub.api import InvalidInput, Trouble
from zero_hub.testing import wait_for


def write(hub, text, encoding="utf-8", name="fix.yaml"):
    (hub.home / "rules").mkdir(exist_ok=True)
    (hub.home / "rules" / name).write_bytes(text.encode(encoding))


def no_cards(hub):
    wait_for(lambda: not hub.data("list")["asks"])


def test_a_rule_is_a_short_file_whose_edits_take_effect(hub, tracker):
    hub.ok("rule", "add", "fix", "Fix: this\nAnd {that}", "--on=feed:a", "--budget=5")
    text = (hub.home / "rules/fix.yaml").read_text()
    prompt = "prompt: |-\n  Fix: this\n  And {that}\n"
    assert text == f"on: feed:a\n{prompt}folder: {hub.folder}\nbudget: 5.0\n"
    write(hub, text.replace("feed:a", "feed:b").replace("that", "more"))
    hub.advance(5)
    wait_for(lambda: [f["topic"] for f in hub.data("following")["follows"]] == ["feed:b"])
    tracker.post("news", topic="feed:b")
    hub.poll()
    assert "Fix: this\nAnd {more}\n" in hub.agent.turn(started(hub, 1)[0], 1).text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(hub, tracker, encoding):
    lines = ["on: feed:a", f"folder: {hub.folder}", "prompt: |", "  Répare", "  ça", ""]
    write(hub, "\r\n".join(lines), encoding)
    wait_for(lambda: rule_row(hub)["lastRead"])
    tracker.label(1)
    hub.poll()
    assert "fix:\nRépare\nça\n" in hub.agent.turn(started(hub, 1)[0], 1).text


@pytest.mark.parametrize(
    ("broken", "told"),
    [
        ("on: feed:a\nper-day: 3\n", "line 2: `per-day`: there is no such setting (did you mean"),
        ("on: [feed:a\n", "not valid YAML"),
        ("on: feed:a\nprompt: x\n", "no place to work"),
        ("on: nowhere\nprompt: x\nfolder: /\n", "No source can follow 'nowhere'"),
        (None, "is gone"),
    ],
)
def test_a_wrong_file_raises_a_card_and_loses_no_event(hub, tracker, broken, told):
    add_rule(hub)
    good = (path := hub.home / "rules/fix.yaml").read_text()
    path.unlink()
    if broken:
        write(hub, broken)
    wait_for(lambda: told in rule_row(hub)["reason"])
    assert told in wait_for(lambda: told in hub.next_ask()["body"] and hub.next_ask())["body"]
    tracker.label(1)
    hub.poll()
    hub.restart()
    wait_for(lambda: rule_row(hub)["health"] == "failing")
    assert task_ids(hub) == []
    write(hub, good)
    hub.ok("rule", "list")
    started(hub, 1)
    no_cards(hub)


def test_a_trigger_that_cannot_be_read_leaves_a_trace(hub, tracker):
    add_rule(hub)
    tracker.failure = Trouble("The token was revoked.")
    hub.poll()
    card = hub.next_ask()
    assert "Cannot read feed:a: The token was revoked." in card["body"]
    assert card["expires"] is None
    hub.restart()
    hub.poll()
    assert [ask["id"] for ask in hub.data("list")["asks"]] == [card["id"]]
    tracker.failure = None
    tracker.label(1)
    hub.ok("answer", card["id"], "--yes")
    started(hub, 1)
    no_cards(hub)
    tracker.fields["feed:a"] = {"done": True}
    hub.poll()
    assert "feed:a is over" in hub.next_ask()["body"]


def test_a_task_that_cannot_start_raises_a_card_and_keeps_its_place(hub, tracker):
    (style := hub.folder / "STYLE.md").touch()
    add_rule(hub, "--file=STYLE.md")
    style.unlink()
    tracker.label(1)
    tracker.label(2)
    hub.poll()
    card = hub.next_ask()
    assert "Cannot start a task for e_1: There is no STYLE.md" in card["body"]
    style.touch()
    hub.ok("answer", card["id"], "--yes")
    assert "Issue 1" in hub.agent.turn(started(hub, 2)[0], 1).text
    no_cards(hub)


def test_an_item_that_cannot_start_lets_the_others_by(hub, tracker):
    add_rule(hub)
    tracker.label(1, is_pull=True)
    tracker.label(2)
    hub.poll()
    assert "feed:1 is not a pull request" in hub.next_ask()["body"]
    hub.advance(31)
    assert hub.row(started(hub, 1)[0])["label"] == "fix: Issue 2"
    assert hub.data("rule", "remove", "fix")["dropped"] == 1
    assert (hub.data("list")["asks"], list((hub.home / "rules").iterdir())) == ([], [])
    assert [follow["topic"] for follow in hub.data("following")["follows"]] == ["feed:2"]


def test_bad_input_is_refused_and_leaves_nothing(hub, tracker, monkeypatch):
    add_rule(hub, name="taken")
    on = ["fix", "Fix", "--on=feed:a"]
    for argv, told in [
        (["taken", "Fix", "--on=feed:a"], "There is already a rule 'taken'"),
        (["../x", "Fix", "--on=feed:a"], "cannot be a rule's name"),
        (["fix", "Fix"], "one of `on` and `cron`"),
        (["fix", "--on=feed:a"], "no prompt"),
        (["fix", "Fix", "--cron=61 * * * *"], "the minute '61' is not from 0 to 59"),
        (["fix", "Fix", "--on=nowhere"], "No source can follow"),
        ([*on, "--workspace=gone"], "There is no workspace 'gone'"),
        ([*on, "--cwd=gone"], "There is no folder"),
        ([*on, "--loop=gone"], "There is no loop 'gone'"),
        ([*on, "--provider=gone"], "gone"),
        ([*on, "--budget=lots"], "is not a budget"),
        ([*on, "--worktree=fresh"], "needs a git repository"),
        ([*on, "--pr=7"], "would take over one pull request"),
        ([*on, "--beside=t_1"], "outlasts a task's folder"),
        ([*on, "--worktree=wt_1"], "outlasts a task's folder"),
        ([*on, "--linear=ENG-1"], "would go out of date"),
        ([*on, "--attach=gone.png"], "Cannot read"),
        ([*on, "--transcript=gone"], "gone"),
        ([*on, "--pool=build"], "in no team"),
    ]:
        assert told in hub.fails("rule", "add", *argv), argv
    tracker.failure = InvalidInput("The search matches 4,000 issues.")
    assert "matches 4,000" in hub.fails("rule", "add", "fix", "Fix", "--on=feed:b")
    monkeypatch.setattr(limits, "RULES", 1)
    assert "the limit" in hub.fails("rule", "add", *on)
    assert [path.name for path in (hub.home / "rules").iterdir()] == ["taken.yaml"]
    assert "There is no rule 'fix'" in hub.fails("rule", "show", "fix")
    assert fates(hub, "taken") == []


def test_each_task_gets_the_rules_brief_and_files(hub, tracker):
    commit(repository(hub.folder), "STYLE.md")
    (hub.folder / "brief.md").write_text("Keep it small.")
    adding = "rule", "add", "fix", "Fix", "--on=feed:a"
    assert "There is no gone.md" in hub.fails(*adding, "--file=gone.md")
    add_rule(hub, "--brief=brief.md", "--file=STYLE.md")
    tracker.label(1)
    hub.poll()
    turn = hub.agent.turn(task := started(hub, 1)[0], 1)
    assert "Fix this\n\nKeep it small." in turn.text
    assert f"{hub.row(task)['folder']}/STYLE.md" in turn.text


def test_each_task_gets_the_rules_picture_transcript_and_plan_on_a_branch_of_its_own(hub, tracker):
    repository(hub.folder)
    (hub.folder / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    hub.agent.script = lambda turn: "<proposed_plan>Step one</proposed_plan>"
    earlier = hub.spawn("Think", "--permissions=plan")
    assert "no branch named" in hub.fails("rule", "add", "x", "Fix", "--on=feed:a", "--branch=a b")
    add_rule(hub, "--attach=a.png", "--transcript", earlier, "--plan", earlier, "--branch=bot/fix")
    assert not (hub.folder / ".context").exists()
    tracker.label(1)
    tracker.label(2)
    hub.poll()
    turns = [hub.agent.turn(task, 1) for task in started(hub, 3)[1:]]
    branches = {git(turn.launch.folder, "branch", "--show-current") for turn in turns}
    assert [name.startswith("bot/fix-") for name in branches] == [True, True]
    assert len(turns[0].prompt.images) == 1
    assert f"transcript-{earlier}" in turns[0].text
    assert f"plan-{earlier}" in turns[0].text


def test_tasks_have_the_environment_that_the_rule_was_added_in_after_a_restart(hub, tracker):
    hub.configure(providers={"sh": {"type": "exec", "command": ["sh", "-c", "echo $PROJECT"]}})
    hub.ok(
        "rule", "add", "fix", "Fix this", "--on=feed:a", "--provider=sh", env={"PROJECT": "shop"}
    )
    hub.restart()
    tracker.label(1)
    hub.poll()
    hub.ok("wait", task := started(hub, 1)[0])
    assert hub.ok("result", task) == "shop"
    hub.ok("rule", "remove", "fix")
    assert [path.stem for path in (hub.home / "env").iterdir()] == [task]
