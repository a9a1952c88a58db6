"""No failure leaves a task stuck or silent, on any of the real CLIs."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.providers.test_contract import NAMES
from tests.support import clis
from tests.support.steps import Refuse
from zero_hub.testing import wait_for

pytestmark = pytest.mark.slow

TOO_LONG = "prompt is too long: 250000 tokens > 200000 maximum"
REFUSALS = {
    "too long": Refuse(400, TOO_LONG, code="context_length_exceeded"),
    "too large": Refuse(413, "Request exceeds the maximum size"),
    "policy": Refuse(400, "Flagged as violating our usage policy", code="invalid_prompt"),
}
ZEROS = "You run as a task of Zero Hub"


def cards(hub):
    return [ask for ask in hub.data("list")["asks"] if ask["kind"] == "failure"]


@pytest.mark.parametrize("refusal", REFUSALS)
def test_refused_input_is_set_aside_and_never_resent(cli, refusal, hub, model, talk):
    model.aside = lambda request: REFUSALS[refusal] if "poison" in request.text else None
    model.default = lambda request: model.aside(request) or "Fine"
    talk.begin().rest()
    row = talk.send("This is poison").rest()
    assert f"{NAMES[cli]}'s model refused the input" in row["detail"]
    assert (row["group"], row["queued"]) == ("needs-you", 0)
    assert "refused a message" in cards(hub)[0]["question"]
    assert "This is poison" in hub.ok("queue", "list", talk.task)

    before = len(model.requests)
    hub.ok("notify", talk.task, "The build is green")
    told = model.heard("The build is green")
    assert "quince" in told.text
    assert "its messages are set aside" in told.new
    talk.rest()
    assert cards(hub)  # the person has yet to see it
    hub.restart()
    assert talk.send("And now?").result() == "Fine"
    assert ["poison" in request.text for request in model.requests[before:]] == [False, False]
    assert not cards(hub)


def test_a_long_text_goes_as_a_file(cli, hub, model, talk):
    log = "".join(f"line {number} of the log\n" for number in range(40_000))
    (hub.folder / "big.log").write_text(f"Why did it fail?\n{log}The end")
    talk.task = hub.ok("spawn", "--brief", "big.log")
    talk.result()
    told = model.request(1).new
    assert ("Why did it fail?" in told, "line 20000 " in told, "The end" in told) == (1, 0, 1)
    assert log in Path(re.search(r"All of it is in (\S+)\. ", told)[1]).read_text()


def test_compact_compacts_and_the_instructions_outlast_it(cli, hub, model, talk):
    own = "Answer in rhyme"
    if cli == "codex":
        config = Path(hub.env["HOME"], ".codex/config.toml")
        config.write_text(f'developer_instructions = "{own}"\n{config.read_text()}')
    model.script("A long answer about marmalade")
    model.default = "The gist"
    talk.begin().rest()
    talk.send("More").rest()
    talk.send("Yet more").rest()
    hub.restart()
    assert talk.send("/compact").rest()["state"] != "failed"
    talk.send("And now?").result()
    assert "marmalade" not in model.requests[-1].text or cli == "opencode"  # it keeps recent turns
    asked = [*model.requests[3:-1], *model.asides]
    assert any("summar" in request.text.lower() for request in asked)
    assert cli == "claude" or not any("/compact" in request.new for request in model.requests)
    for request in (model.request(1), model.requests[-1]):
        assert (request.text.count(ZEROS), request.text.count(own)) == (1, cli == "codex")


def test_a_lost_conversation_begins_afresh_with_its_history(cli, hub, model, talk):
    model.script("I will remember it")
    first = talk.begin().rest()["session"]
    hub.restart()
    home = Path(hub.env["HOME"])
    for damaged in [*home.glob(".claude/projects/*/*.jsonl"), *home.glob(".codex/**/rollout-*")]:
        damaged.write_text('{"torn\n')
    shutil.rmtree(home / ".local/share/opencode", ignore_errors=True)
    talk.send("What was the word?").result()
    told = model.request(2).new
    assert "could not be resumed" in told
    assert "> Your person: Remember the word quince\n\n> You: I will remember it" in told
    assert told.count("What was the word?") == 1
    assert hub.row(talk.task)["session"] != first


def test_no_credit_needs_the_person(cli, hub, model, talk):
    quota = "You exceeded your current quota, please check your plan and billing details."
    model.default = Refuse(429, quota, code="insufficient_quota")
    if cli == "claude":
        model.default = Refuse(400, "Your credit balance is too low to access the Anthropic API")
    row = talk.begin().rest()
    assert f"{NAMES[cli]} has no credit" in row["detail"]
    assert "resets" not in row["detail"]
    assert (row["group"], row["queued"]) == ("needs-you", 1)
    model.default = "Paid up"
    assert talk.answer("--yes")["question"] == f"{cli} has no credit. Have you added some?"
    assert talk.result() == "Paid up"


def test_one_command_resumes_all_that_waited_for_a_sign_in(cli, hub, model, talk):
    hub.configure(providers={cli: {"env": {"CLAUDE_CODE_MAX_RETRIES": 0}}})
    model.default = Refuse(401)
    tasks = []
    for _ in range(2):
        assert "is signed out" in talk.begin().rest()["detail"]
        tasks.append(talk.task)
    assert len(cards(hub)) == 1
    model.default = "Signed in"
    assert sorted(hub.data("resume", "--signed-in")["resumed"]) == sorted(tasks)
    for talk.task in tasks:
        assert talk.result() == "Signed in"
    assert not cards(hub)


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)  # OpenCode has no such hook
def test_a_wake_up_that_a_hook_blocks_is_kept_and_shown(cli, hub, model, talk):
    home, gate = Path(hub.env["HOME"]), hub.root / "closed"
    hook = {"type": "command", "command": f"! test -e {gate} || {{ echo Not now >&2; exit 2; }}"}
    hooks = json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}})
    (home / {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}[cli]).write_text(
        hooks
    )
    if cli == "codex":
        with clis.other_codex(home, model.url, "hooks/list", {}) as answer:
            (listed,) = answer["data"][0]["hooks"]
        with (home / ".codex/config.toml").open("a") as config:
            config.write(f'[hooks.state."{listed["key"]}"]\n')
            config.write(f'trusted_hash = "{listed["currentHash"]}"\n')
    talk.begin().rest()
    gate.touch()
    message = hub.data("notify", talk.task, "The build is red")["message"]
    (card,) = wait_for(lambda: cards(hub), 30)
    assert "Not now" in card["body"]
    row = talk.rest()
    assert "blocked the message, so no model saw it" in row["detail"]
    assert (row["queued"], len(model.requests)) == (1, 1)
    assert "queued" in hub.ok("why", message)
    gate.unlink()
    hub.ok("answer", card["id"], "--yes")
    assert "is a repeat" not in model.heard("The build is red").new


def test_a_version_below_the_lowest_is_refused_at_the_start(cli, hub, model, talk, monkeypatch):
    monkeypatch.setattr(f"zero_{cli}.account.LOWEST", "99.0.0")
    detail = talk.begin().rest()["detail"]
    assert "is older than 99.0.0" in detail
    assert "will be tried again" not in detail
    assert model.requests == []
