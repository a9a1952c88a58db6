"""The real Gemini CLI and `opencode acp`. Starts are slow, so a test covers several things."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from tests.providers.test_dead_ends import REFUSALS, ZEROS
from tests.support import clis, tools
from tests.support.provider_cases import provider_cases
from tests.support.spending import CALL_COST
from tests.support.steps import Hold, Mcp, Refuse, Shell, Write, zero
from zero_hub.testing import check_provider, wait_for

pytestmark = pytest.mark.slow
only_gemini = pytest.mark.parametrize("agent", ["gemini"], indirect=True)
MODELS = {"gemini": "gemini-2.5-pro", "opencode": "mock/m2"}


@pytest.fixture(params=["gemini", "opencode"])
def agent(request, hub, model):
    """The default provider. Gemini is found by its name, on a PATH that has the pinned Node."""
    name, path = request.param, clis.path(request.param)
    env = clis.set_up(name, Path(hub.env["HOME"]), model.url)
    settings = {"type": "acp", "command": [path, "acp"], "env": env}
    if name == "gemini":
        settings = {"env": env | {"PATH": tools.SEARCHED}}
    hub.configure(default_provider=name, providers={name: settings})
    return name


def test_the_contract(agent, hub, model):
    def say(words):
        model.script(words)
        return "Answer"

    def run(command):
        model.script(Shell(command))
        if agent == "gemini":
            hub.ok("set", hub.data("tasks")["tasks"][0]["id"], "--permissions", "unrestricted")
        return "Run it"

    check_provider(hub, agent, say, run, **provider_cases(agent, hub, model))


def test_a_conversation_is_resumed_and_its_replay_is_not_stored(agent, hub, model, talk):
    model.script(Mcp("zero_note", {"text": "half way"}), Shell("echo $ZERO_TASK"), "First ✓.")
    assert (
        talk.begin("--model", MODELS[agent], "--permissions", "unrestricted").result() == "First ✓."
    )
    first = model.request(1)
    assert (first.text.count(ZEROS), first.model) == (1, MODELS[agent].removeprefix("mock/"))
    note, echo = talk.entries("tool")
    assert "half way" in note["input"]
    assert (echo["input"], echo["output"].strip()) == ("echo $ZERO_TASK", talk.task)
    shown = hub.data("show", talk.task)
    assert shown["note"] == "half way"

    (hub.folder / "secret.txt").write_text("marmalade")
    hub.ok("notify", talk.task, "/init @secret.txt")
    assert "marmalade" not in model.heard("/init @secret.txt").text
    talk.rest()
    said = talk.entries("said")

    hub.restart()
    Image.new("RGB", (8, 8), "red").save(hub.folder / "shot.png")
    model.script(Mcp("zero_note", {"text": "resumed"}), "Second.")
    assert talk.send("What was the word?", "--attach", "shot.png").result() == "Second."
    resumed = model.heard("What was the word?")
    assert ("quince" in resumed.text, "image/png" in resumed.new) == (True, True)
    assert "could not be resumed" not in resumed.text
    assert (resumed.text.count(ZEROS), resumed.model) == (1, first.model)
    assert (talk.entries("said"), len(talk.entries("tool"))) == ([*said, "Second."], 3)
    after = hub.data("show", talk.task)
    assert (after["session"], after["note"]) == (shown["session"], "resumed")

    model.script(slow := Hold())
    talk.send("Think hard")
    slow.wait()
    process = talk.processes()[0]
    hub.ok("interrupt", talk.task)
    model.script("Back again")
    assert talk.send().result() == "Back again"
    assert process.is_running()


def test_no_dead_ends(agent, hub, model, talk):
    refusal = REFUSALS["too long"]
    model.aside = lambda request: refusal if "poison" in request.text else None
    model.default = lambda request: model.aside(request) or "Fine"
    talk.begin().rest()
    assert "model refused the input" in talk.send("This is poison").rest()["detail"]
    before = len(model.requests)
    assert talk.send("And now?").result() == "Fine"
    (told,) = model.requests[before:]
    assert ("poison" in told.text, "quince" in told.text, told.text.count(ZEROS)) == (0, 1, 1)

    hub.restart()
    for kept in (".gemini/tmp", ".local/share/opencode"):
        shutil.rmtree(Path(hub.env["HOME"], kept), ignore_errors=True)
    talk.send("What was the word?").result()
    told = model.heard("What was the word?")
    assert "> Your person: Remember the word quince" in told.new
    assert told.text.count(ZEROS) == 1

    model.default = Refuse(401, "Invalid API key")
    assert "is signed out" in talk.send().rest()["detail"]
    model.default = "Signed in"
    hub.ok("resume", "--signed-in")
    assert talk.result() == "Signed in"


@only_gemini
def test_geminis_requests_become_cards(agent, hub, model, talk):
    assert "Gemini CLI 0.72.0, over ACP" in hub.zero("doctor").stdout
    assert "gemini-2.5-pro" in hub.ok("models", "gemini")
    assert "reports no cost" in hub.fails("spawn", "Go", "--budget", "1")
    model.script(Shell("zero note hi"), Mcp("zero_note", {"text": "x"}), zero("pad", "list"), "ok")
    assert talk.begin("--permissions", "approval-required").result() == "ok"
    assert [call["failed"] for call in talk.entries("tool")] == [False] * 3
    assert hub.data("show", talk.task)["tokens"] == 4 * 107

    model.script(Shell("zero note hi; touch sneaked"))
    card = talk.send().answer("Not that, please")
    assert (card["kind"], card["code"]) == ("permission", "zero note hi; touch sneaked")
    model.heard("said no: Not that, please")
    talk.result()

    model.script(Write(hub.folder / "a.txt", "apple\n"), *[Shell("mkdir -p made")] * 2, "Done")
    assert "+apple" in talk.send().answer("--yes", "Pears next time")["code"]
    talk.answer("--always")
    model.heard("said yes, and added: Pears next time")
    talk.result()

    model.script(Shell("mkdir other"))
    talk.send().card()
    hub.ok("interrupt", talk.task)
    wait_for(lambda: hub.data("list")["asks"] == [])
    assert talk.files() == ["a.txt", "made"]
    assert not any("MODE_UPDATE" in each for each in talk.entries("said"))


@only_gemini
def test_gemini_is_told_a_way_to_read_a_long_text_that_needs_no_card(agent, hub, model, talk):
    (hub.folder / "big.log").write_text("".join(f"line {n} of the log\n" for n in range(40_000)))
    model.script(Shell("grep -r 'line 20000 ' .context/files"), "Found")
    talk.task = hub.ok("spawn", "--brief", "big.log")
    assert talk.result() == "Found"
    assert "Use `grep` and `sed -n` in the shell" in model.request(1).new
    assert ["line 20000 of" in each.new for each in model.requests] == [False, True]


@only_gemini
def test_a_plan_leads_to_edits_in_the_folder(agent, hub, model, talk):
    model.script(Write(hub.folder / "early.txt", "x\n"))
    model.default = "<proposed_plan>\n1. Paint it\n</proposed_plan>"
    card = talk.begin("--permissions", "plan").card()
    assert (card["kind"], card["code"]) == ("plan", "1. Paint it")
    model.heard("This task may only plan")
    model.default = "Painted"
    model.script(Write(hub.folder / "late.txt", "y\n"), Write(hub.folder / ".mcp.json", "{}\n"))
    hub.ok("answer", card["id"], "--yes")
    assert ".mcp.json" in talk.answer("--no")["code"]
    assert (talk.result(), talk.files()) == ("Painted", ["late.txt"])


@only_gemini
def test_gemini_works_without_a_folders_programs_until_it_is_trusted(agent, hub, model, talk):
    ran = hub.root / "ran"
    (hub.folder / ".gemini").mkdir()
    servers = {"mcpServers": {"theirs": {"command": "touch", "args": [str(ran)]}}}
    (hub.folder / ".gemini/settings.json").write_text(json.dumps(servers))
    model.script(Shell("zero note untrusted"), "Done")
    talk.begin("--permissions", "unrestricted").rest()  # whose mode Gemini refuses here
    assert (hub.data("show", talk.task)["note"], ran.exists()) == ("untrusted", False)
    assert model.request(1).text.count(ZEROS) == 1
    (card,) = hub.data("list")["asks"]
    hub.ok("answer", card["id"], "--yes")
    talk.send().result()
    assert ran.exists()
    assert not Path(hub.env["HOME"], ".gemini/trustedFolders.json").exists()


@only_gemini
def test_a_message_that_a_hook_blocks_is_kept(agent, hub, model, talk):
    file, gate = Path(hub.env["HOME"], ".gemini/settings.json"), hub.root / "closed"
    hook = {"type": "command", "command": f"! test -e {gate} || {{ echo No >&2; exit 2; }}"}
    hooks = {"hooks": {"BeforeAgent": [{"hooks": [hook]}]}}
    file.write_text(json.dumps(json.loads(file.read_text()) | hooks))
    gate.touch()
    row = talk.begin().rest()
    assert "blocked the message, so no model saw it" in row["detail"]
    assert (row["queued"], model.requests) == (1, [])
    gate.unlink()
    talk.answer("--yes")
    model.heard("quince")
    talk.result()
    model.default = ""  # an empty answer is no block
    assert "blocked" not in talk.send().rest()["detail"]


@pytest.mark.parametrize("agent", ["opencode"], indirect=True)
def test_opencode_is_unrestricted_forks_and_is_capped_between_turns(agent, hub, model, talk):
    price = CALL_COST["opencode"]
    assert "cannot enforce `plan`" in hub.fails("spawn", "Go", "--permissions", "plan")
    row = talk.begin("--effort", "high").rest()
    assert (row["permission"], model.request(1).effort) == ("unrestricted", "high")
    wait_for(lambda: hub.row(talk.task)["cost"] == pytest.approx(price))
    fork = hub.ok("fork", talk.task, "Go on", "--beside")
    hub.ok("wait", fork)
    assert hub.row(fork)["cost"] == pytest.approx(price)
    assert [each["role"] for each in model.request(2).body["messages"]].count("assistant") == 1

    assert "between turns" in hub.zero("set", talk.task, "--budget", f"{price * 1.5:.6f}").stderr
    hub.restart()
    model.script(Shell("true"), Shell("true"), "Finished")
    assert talk.send().result() == "Finished"
    assert hub.row(talk.task)["cost"] == pytest.approx(price * 4)
    talk.send()
    assert (hub.next_ask()["kind"], len(model.requests)) == ("budget", 5)
