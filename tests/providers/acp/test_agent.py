"""The provider on a stand-in agent. All that it is sent is held to the ACP library's types."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from acp import schema
from PIL import Image

from zero_acp import trust
from zero_hub.api.agents import Program, Project
from zero_hub.testing import wait_for

ZEROS = "You run as a task of Zero Hub"
TYPES = {
    "initialize": schema.InitializeRequest,
    "session/new": schema.NewSessionRequest,
    "session/load": schema.LoadSessionRequest,
    "session/resume": schema.ResumeSessionRequest,
    "session/fork": schema.ForkSessionRequest,
    "session/prompt": schema.PromptRequest,
    "session/cancel": schema.CancelNotification,
    "session/set_mode": schema.SetSessionModeRequest,
    "session/set_config_option": schema.SetSessionConfigOptionSelectRequest,
    None: schema.RequestPermissionResponse,
}


def modes(*names):
    listed = [{"id": name, "name": name} for name in names]
    return {"modes": {"currentModeId": names[0], "availableModes": listed}}


ASKING = modes("bypassPermissions", "default")


def can(**capabilities):
    return {"agentCapabilities": capabilities}


def run(command):
    return {"ask": {"toolCallId": "1", "kind": "execute", "rawInput": {"command": command}}}


def edit(path):
    return {"ask": {"toolCallId": "1", "kind": "edit", "locations": [{"path": str(path)}]}}


def usage(used, cost=None, currency="USD"):
    priced = {"cost": {"amount": cost, "currency": currency}} if cost else {}
    return {"sessionUpdate": "usage_update", "used": used, "size": 1000, **priced}


class Bot:
    def __init__(self, hub, name):
        self._file, self._plan = hub.root / f"{name}.json", {}
        self.plan()
        command = [sys.executable, str(Path(__file__).with_name("stand_in.py")), str(self._file)]
        hub.configure(providers={name: {"type": "acp", "command": command}})

    def plan(self, **more):
        self._plan |= more
        self._file.write_text(json.dumps(self._plan))

    def messages(self):
        log = self._file.with_suffix(".log")
        return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []

    def got(self, method):
        return [each["params"] for each in self.messages() if each.get("method") == method]

    def prompts(self):
        return [each["prompt"][0]["text"] for each in self.got("session/prompt")]


@pytest.fixture
def bot(hub):
    yield (made := Bot(hub, "bot"))
    for message in made.messages():
        body = message.get("params") or message["result"]
        parsed = TYPES[message.get("method")].model_validate(body)
        # The library drops what it does not know, so all must come back.
        assert parsed.model_dump(mode="json", by_alias=True, exclude_unset=True) == body


@pytest.fixture(autouse=True)
def _default(hub, bot):
    hub.configure(default_provider="bot")


@pytest.mark.parametrize("session", [{}, modes("build", "plan"), modes("default", "fast")])
def test_modes_that_cannot_be_mapped_count_as_unrestricted(hub, bot, talk, session):
    bot.plan(session=session, turns={"quince": [run("make")]})
    assert "cannot enforce `auto`" in hub.fails("spawn", "Go", "--permissions", "auto")
    assert talk.begin().result() == "id-allow_once"
    assert hub.row(talk.task)["permission"] == "unrestricted"
    assert "its tasks are unrestricted" in hub.zero("doctor").stdout


def test_capabilities_are_each_agents_own_and_outlast_a_restart(hub, bot, talk):
    Bot(hub, "plain")
    bot.plan(session=ASKING)
    row = talk.begin().rest()
    assert (row["permission"], "no auto mode" in row["permissionNote"]) == ("auto", True)
    assert hub.row(hub.ok("spawn", "Go", "--provider", "plain"))["permission"] == "unrestricted"
    assert bot.got("session/set_mode")[0]["modeId"] == "default"
    hub.restart()
    assert talk.send("Go on", "--permissions", "plan").rest()["permission"] == "plan"

    hub.restart()
    bot.plan(session={})  # as after an upgrade of the agent
    assert "cannot enforce `plan`" in talk.send("Never heard").rest()["detail"]
    assert len(bot.prompts()) == 2


def test_an_agent_that_leaves_its_asking_mode_is_put_back(bot, talk):
    left = {"sessionUpdate": "current_mode_update", "currentModeId": "bypassPermissions"}
    bot.plan(session=ASKING, turns={"quince": [left, "ok"]})
    talk.begin().result()
    wait_for(lambda: [each["modeId"] for each in bot.got("session/set_mode")] == ["default"] * 2)


def test_unrestricted_uses_the_mode_that_never_asks(bot, talk):
    bot.plan(session=ASKING)
    talk.begin("--permissions", "unrestricted").result()
    assert bot.got("session/set_mode")[-1]["modeId"] == "bypassPermissions"
    talk.send("Go on", "--permissions", "auto").result()
    assert bot.got("session/set_mode")[-1]["modeId"] == "default"


def test_only_ordinary_edits_and_harmless_calls_pass_unasked(hub, bot, talk):
    (hub.folder / "link").symlink_to(hub.root)
    described = {"ask": {"toolCallId": "1", "kind": "execute", "title": "zero note hi"}}
    asked = [edit("../a"), edit("link/a"), edit(".GIT/config"), described, run("zero spawn x")]
    bot.plan(session=ASKING, turns={"quince": [edit("src/a"), run("zero note hi"), *asked]})
    talk.begin("--permissions", "accept-edits")
    cards = [talk.answer("--yes") for _ in asked]
    assert [card["code"] for card in cards[:3]] == ["../a", "link/a", ".GIT/config"]
    assert talk.result() == "id-allow_once" * 7


def test_always_covers_one_command_and_an_interrupt_cancels_a_request(hub, bot, talk):
    bot.plan(session=ASKING, turns={"make": [run("make"), run("make"), run("make clean")]})
    talk.begin().rest()
    talk.send("make").answer("--always")
    assert talk.card()["code"] == "make clean"
    hub.ok("interrupt", talk.task)
    assert (talk.rest()["asks"], talk.entries("notice")[-1]) == ([], "Interrupted.")
    assert talk.entries("said")[-1] == "id-allow_once" * 2 + "cancelled"
    assert bot.got("session/cancel")


@pytest.mark.parametrize(
    ("hello", "method"),
    [
        (can(loadSession=True), "session/load"),
        (can(loadSession=True, sessionCapabilities={"resume": {}}), "session/resume"),
    ],
)
def test_a_session_is_resumed_as_the_agent_allows(hub, bot, talk, hello, method):
    bot.plan(hello=hello)
    talk.begin().rest()
    hub.restart()
    talk.send("More").rest()
    assert bot.got(method)[0]["mcpServers"][0]["name"] == "zero"
    assert (talk.entries("said"), bot.prompts()[1]) == (["ok", "ok"], "More")


def test_an_agent_that_cannot_resume_is_given_the_history(hub, bot, talk):
    talk.begin().rest()
    hub.restart()
    talk.send("More").rest()
    assert "> Your person: Remember the word quince\n\n> You: ok" in bot.prompts()[1]
    assert ZEROS in bot.prompts()[1]


def test_instructions_go_again_after_a_compaction_and_never_before_a_command(bot, talk):
    bot.plan(turns={"quince": [usage(900), "ok"], "/compact": [usage(100), "ok"]})
    talk.begin().rest()
    for text in ("More", "/compact", "/help", "Yet more", "Last"):
        talk.send(text).rest()
    assert [ZEROS in each for each in bot.prompts()] == [True, False, False, False, True, False]


def test_a_system_prompt_images_forks_and_models_are_used_where_offered(hub, bot, talk):
    group = {"group": "g", "name": "G", "options": [{"value": "big", "name": "Big"}]}
    option = {"id": "llm", "category": "model", "type": "select", "currentValue": "big"}
    offered = {"systemPrompt": {}, "fork": {}}
    bot.plan(
        hello=can(sessionCapabilities=offered, promptCapabilities={"image": True}),
        session={"configOptions": [{**option, "name": "Model", "options": [group]}]},
    )
    Image.new("RGB", (8, 8)).save(hub.folder / "shot.png")
    session = talk.begin("--model", "big", "--attach", "shot.png").rest()["session"]
    assert ZEROS in bot.got("session/new")[-1]["systemPrompt"]["content"][0]["text"]
    assert ZEROS not in bot.prompts()[0]
    assert bot.got("session/prompt")[0]["prompt"][1]["mimeType"] == "image/png"
    assert bot.got("session/set_config_option")[0]["configId"] == "llm"
    hub.ok("wait", hub.ok("fork", talk.task, "Go on", "--beside"))
    assert bot.got("session/fork")[0]["sessionId"] == session
    assert "no choice of effort" in talk.begin("--effort", "high").rest()["detail"]


def test_a_budget_needs_an_agent_that_has_reported_dollars(hub, bot, talk):
    bot.plan(turns={"euros": [usage(1, 5, "EUR"), "ok"], "dollars": [usage(1, 0.25), "ok"]})
    talk.begin().send("euros").rest()
    assert "reports no cost" in hub.fails("spawn", "Go", "--budget", "1")
    talk.send("dollars").rest()
    assert talk.send("dollars").rest()["cost"] == 0.25
    assert "between turns" in hub.zero("spawn", "Go", "--budget", "1").stderr


@pytest.mark.parametrize("reason", ["refusal", "max_tokens"])
def test_refused_input_is_never_resent(bot, talk, reason):
    bot.plan(turns={"poison": [{"stopReason": reason}]})
    talk.begin().rest()
    assert "refused the input" in talk.send("This is poison").rest()["detail"]
    assert talk.send("More").result() == "ok"
    first, _, last = bot.got("session/prompt")
    assert ("poison" in str(last), last["sessionId"] == first["sessionId"]) == (False, False)


def test_a_sign_in_that_has_lapsed_keeps_the_session(hub, bot, talk):
    bot.plan(hello=can(loadSession=True))
    session = talk.begin().rest()["session"]
    hub.restart()
    lapsed = {"code": -32000, "message": "Authentication required"}
    bot.plan(errors={"session/load": lapsed, "session/new": lapsed})
    assert "Bot is signed out" in talk.send("More").rest()["detail"]
    assert "is signed out" in hub.fails("spawn", "Go")
    bot.plan(errors={})
    hub.ok("resume", "--signed-in")
    assert (talk.result(), hub.row(talk.task)["session"]) == ("ok", session)


def test_a_program_that_is_no_agent_of_this_protocol_is_refused(hub, bot):
    bot.plan(hello={"protocolVersion": 2})
    assert "speaks version 2 of ACP" in hub.fails("spawn", "Go")
    hub.configure(providers={"bot": {"command": ["sh", "-c", "echo No such flag >&2; exit 2"]}})
    assert "exited with code 2: No such flag" in hub.fails("spawn", "Go")


def test_a_title_is_asked_for_outside_the_folder_and_may_run_nothing(hub, bot, talk):
    hub.configure(tasks={"auto_title": True})
    bot.plan(turns={ZEROS: ["ok"], "quince": [run("make")]})
    talk.begin().rest()
    (answer,) = wait_for(lambda: [each["result"] for each in bot.messages() if "result" in each])
    assert answer["outcome"]["optionId"] == "id-reject_once"
    assert bot.got("session/new")[-1]["cwd"] != str(hub.folder)


def test_a_task_waits_for_trust_in_a_folder_with_programs(hub, bot, talk):
    (hub.folder / ".mcp.json").write_text("{}")
    talk.begin()
    card = hub.next_ask()
    assert (card["kind"], len(bot.got("initialize"))) == ("trust", 1)  # only the check ran
    hub.ok("answer", card["id"], "--yes")
    wait_for(bot.prompts)


@pytest.mark.parametrize(
    ("rules", "trusted"),
    [
        ({"work": "TRUST_FOLDER"}, True),
        ({"work/other": "TRUST_PARENT"}, True),
        ({"work": "TRUST_FOLDER", "work/app": "DO_NOT_TRUST"}, False),
        ({"elsewhere": "TRUST_FOLDER"}, False),
    ],
)
def test_geminis_own_record_of_trust_counts(tmp_path, rules, trusted):
    folder, record = tmp_path / "work/app", tmp_path / "home/.gemini/trustedFolders.json"
    for made in (folder, record.parent):
        made.mkdir(parents=True)
    (folder / ".env").write_text("A=b")
    record.write_text(json.dumps({str(tmp_path / path): rule for path, rule in rules.items()}))
    program = Program(("gemini",), {"HOME": str(tmp_path / "home")})
    found = trust.of_gemini(Project(folder, folder, folder, False), program)
    assert (found.files, found.trusted) == ((str(folder / ".env"),), trusted)


def test_an_idle_hub_loads_only_the_declarations_and_none_loads_the_library():
    loaded = "print([m for m in sys.modules if m.startswith(('zero_acp.', 'acp', 'pydantic'))])"
    code = f"import sys, zero_acp; {loaded}; import zero_acp.gemini; {loaded}"
    idle, busy = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert (idle, "'acp" in busy, "pydantic" in busy) == ("[]", False, False)
