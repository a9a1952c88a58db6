import json

import pytest


@pytest.mark.parametrize(
    ("argv", "code", "json_exit"),
    [
        (["nope"], "usage", 2),
        (["hub", "nope"], "usage", 2),
        (["send"], "usage", 2),
        (["tasks", "--nope"], "usage", 2),
        (["why", "--limit", "many"], "usage", 2),
        (["result", "nobody"], "not_found", 2),
        (["spawn", "x", "--provider", "gone"], "provider_missing", 1),
    ],
)
def test_the_mode_decides_the_exit_code(hub, argv, code, json_exit):
    hub.configure(providers={"gone": {"type": "exec", "command": "no-such-agent --flag"}})
    assert hub.fails(*argv).count("\n") == 1
    reply = hub.zero(*argv, "--json")
    assert (reply.code, reply.stderr) == (json_exit, "")
    envelope = reply.envelope
    assert (envelope["schemaVersion"], envelope["ok"], envelope["error"]["code"]) == (
        1,
        False,
        code,
    )


def test_json_goes_anywhere_among_the_options_but_is_not_taken_from_values(hub):
    task = hub.spawn()
    for argv in (
        ["--json", "send", task, "x"],
        ["send", "--json", task, "x"],
        ["send", task, "x", "--json"],
    ):
        assert hub.zero(*argv).envelope["ok"]
    assert hub.ok("ask", "Flag?", "--option", "--json", "--async").startswith("a_")
    assert hub.ok("note", "--", "--json", task=task) == "Noted."
    assert hub.zero("--version", "--json").envelope["data"]["version"]


@pytest.mark.parametrize("text", ["-5", "- a list", "--force is wrong", "---", "-v", "-"])
def test_text_that_cannot_be_an_option_is_text(hub, text):
    assert hub.agent.turn(hub.ok("spawn", text), 1).text == text


def test_input_json_inline_from_a_file_and_from_standard_input(hub):
    given = {"question": "--Which?", "option": ["a", "b"], "async": True, "ttl": 5, "body": None}
    saved = "\ufeff" + json.dumps(given, indent=2).replace("\n", "\r\n")
    (hub.folder / "ask.json").write_text(saved)
    for typed in (json.dumps(given), "@ask.json", "@-"):
        ask = hub.data("ask", "--input-json", typed, stdin=saved)
        assert (ask["question"], ask["options"]) == ("--Which?", ["a", "b"])
    task = hub.spawn()
    hub.ok("send", task, "--input-json", '{"text": "mixed"}')
    assert hub.agent.turn(task, 2).text == "mixed"
    for typed, cause in [
        ("[1]", "not a JSON object"),
        ('{"nope": 1}', "no option `nope`"),
        ('{"async": "yes"}', "true or false"),
        ('{"body": {}}', "takes text"),
        ("@missing.json", "Cannot read"),
        ('{"a":' * 100_000, "not a JSON object"),
    ]:
        assert cause in hub.fails("ask", "q", "--input-json", typed)


def test_every_command_is_described_and_has_help(hub):
    described = {each["name"]: each for each in hub.data("commands")["commands"]}
    overview = hub.ok("help", "--all")
    for name, each in described.items():
        assert each["summary"], name
        assert f"  {name} " in overview
        page = hub.ok("help", *name.split())
        assert all(option["name"] in page and option["help"] for option in each["options"]), name
    options = {option["name"]: option for option in described["spawn"]["options"]}
    assert options["--follow"]["repeated"]
    assert "accept-edits" in options["--permissions"]["choices"]
    assert described["answer"]["effect"] == "administer"
    assert hub.ok("spawn", "--help") == hub.ok("help", "spawn")
    assert "hub status" in hub.ok("hub")


def test_help_leads_with_a_dozen_real_commands_and_names_the_rest(hub):
    names = {each["name"] for each in hub.data("commands")["commands"]}
    _, _, everyday, rest, _ = hub.ok("help").split("\n\n")
    leading = {line.split("  ")[1] for line in everyday.splitlines()[1:]}
    assert len(leading) == 12
    assert leading <= names
    assert {name.split()[0] for name in names} <= set(rest.replace(",", "").split())


def test_a_slip_is_named_with_what_was_probably_meant(hub):
    for typed, said in {
        "spwan": "Did you mean `zero spawn`?",
        "logs": "Did you mean `zero hub logs`?",
        "version": "Did you mean `zero --version`?",
        "session": "`zero help` lists them.",  # and not the hidden `session-start`
        "ask": "zero: QUESTION is missing.",
        "reply e_1": "zero: TEXT is missing.",
        "spawn fix the bug": "'the' is one argument too many. Put quotes around",
        "phone fax": "There is no command `phone fax`. It has: test, off, ntfy, slack, telegram.",
        "spawn x --lable=y": "There is no option --lable. Did you mean --label?",
        "spawn x --project app": "There is no option --project. See",
        "spawn x --permissions all": "'--permissions': 'all' is not one of 'plan',",
        "agent create": "Give a name",
    }.items():
        assert said in hub.fails(*typed.split())


def test_a_bug_in_a_command_that_no_hub_runs_says_where_it_is(hub, monkeypatch):
    monkeypatch.setattr("zero_video.options.parse_time", None)
    (hub.folder / "a.mp4").touch()
    said = hub.zero("video", "a.mp4", "--at", "1").stderr
    assert "This is a bug" in said
    assert "zero_video" in said
    assert "hub logs" not in said


def test_an_agents_escapes_never_reach_the_terminal(hub):
    hub.agent.script = lambda turn: "\x1b]0;title\x07\x1b[31mred\x1b[0m\x9b\x00"
    assert hub.ok("result", hub.spawn()) == "red"


def test_doctor_names_problems_and_remedies(hub):
    assert hub.data("doctor")["healthy"]
    hub.configure(default_provider="bot", providers={"bot": {"type": "exec", "command": ["gone"]}})
    reply = hub.zero("doctor")
    assert reply.code == 1
    assert "providers.bot.command" in reply.stdout
    hub.configure(
        default_agent="nope", agent={"mine": {"steps": 0}}, providers={"x": {"command": "x"}}
    )
    said = hub.zero("doctor").stdout
    assert "`default_agent`: there is no profile nope" in said
    assert "`agent.mine.steps`" in said
    assert "has no `type`" in said
