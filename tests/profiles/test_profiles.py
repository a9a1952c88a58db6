import json

import pytest

from zero_hub.api.agents import Action, Tool

BOT = {"bot": {"type": "exec", "command": ["cat"]}}
EVERY_FIELD = """\
name: Reviewer
description: Reads code
color: '#059669'
model: recorder/big
variant: low
temperature: 0.2
top_p: 0.9
thinking_effort: high
tools_allowed: [read, search, task]
maxSteps: 7
mode: all
hidden: false
disable: false
knowledge_base: [We use tabs.]
permission: {edit: deny, bash: deny}
options: {seed: 3}"""


def write(folder, name, front_matter, body=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.md").write_text(f"---\n{front_matter}\n---\n{body}")


def launched(hub, *argv, **how):
    return hub.agent.turn(hub.ok("spawn", "Go", *argv, **how), 1).launch


def listed(hub, *argv, **how):
    return {each["id"]: each for each in hub.data("agent", "list", *argv, **how)["agents"]}


@pytest.fixture
def own(hub):
    return hub.home / "agents"


@pytest.fixture
def project(hub):
    return hub.folder / ".zero" / "agents"


def test_the_built_in_ones(hub):
    assert [(name, each["default"]) for name, each in listed(hub).items()] == [
        ("builder", True),
        ("planner", False),
    ]
    hidden = {name for name, each in listed(hub, "--all").items() if each["hidden"]}
    assert hidden == {"title", "summary", "compaction", "explore", "general"}
    builder = launched(hub)
    assert (builder.profile.layers, builder.profile.prompt, builder.effort) == ((), "", None)
    assert launched(hub, "--profile", "planner").effort == "high"


def test_every_field_reaches_the_task(hub, own):
    write(own, "reviewer", EVERY_FIELD, "You review code.")
    hub.agent.tuning = ("temperature", "steps")
    reply = json.loads(hub.ok("spawn", "Go", "--profile", "reviewer", "--json"))
    assert reply["warnings"] == ["recorder ignores these of the profile: top_p, options."]
    launch = hub.agent.turn(reply["data"]["id"], 1).launch
    given = launch.profile
    assert (launch.model, launch.effort, reply["data"]["profile"]) == ("big", "high", "reviewer")
    assert (given.temperature, given.top_p, given.steps, given.options) == (
        0.2,
        0.9,
        7,
        {"seed": 3},
    )
    instructions = launch.instructions.read_text()
    assert instructions.startswith("# Zero")
    assert "You review code.\n\n## What to know\n\nWe use tabs.\n" in instructions
    shown = {"name": "Reviewer", "color": "#059669", "description": "Reads code"}
    assert listed(hub)["reviewer"].items() >= shown.items()
    flagged = launched(hub, "--profile", "reviewer", "--model", "small", "--effort", "low")
    assert (flagged.model, flagged.effort) == ("small", "low")


def test_a_task_keeps_the_profile_that_it_began_with(hub, project):
    write(project, "a", "tools_allowed: read")
    first = launched(hub, "--profile", "a")
    hub.ok("wait", first.task)
    write(project, "a", "tools_allowed: bash")
    hub.restart()
    hub.ok("send", first.task, "Again")
    assert hub.agent.turn(first.task, 2).launch.profile == first.profile


def test_every_place_is_read_and_the_nearest_value_wins(hub, own, project):
    home = hub.root / "home" / ".zeroxzero"
    places = [home / "agent", home / "agents", own, project]
    places += [hub.folder / ".zeroxzero" / each for each in ("agent", "agents")]
    for number, place in enumerate(places):
        write(place, f"p{number}", "name: here")
    hub.configure(agent={"p2": {"color": "#111", "prompt": "From the settings"}, "p6": {}})
    write(project, "p2", "description: From the project")
    (hub.folder / "deep").mkdir()
    assert listed(hub, cwd=hub.folder / "deep").keys() >= {f"p{n}" for n in range(7)}
    assert "p3" not in listed(hub, cwd=hub.root)
    values = hub.data("debug", "agent", "p2")["values"]
    assert {name: value["origin"] for name, value in values.items()} == {
        "name": str(own / "p2.md"),
        "color": str(hub.home / "config.yaml"),
        "prompt": str(hub.home / "config.yaml"),
        "description": str(project / "p2.md"),
    }


def test_an_invalid_one_is_named_and_hides_no_other(hub, project):
    write(project, "good", "name: Good")
    write(project, "bad", "name: Bad\nsteps: many")
    with (hub.home / "config.yaml").open("w") as settings:
        settings.write("default_provider: recorder\nagent:\n  fine: {}\n  planner:\n    topp: 1\n")
    reply = hub.zero("agent", "list")
    assert f"{project}/bad.md, line 3" in reply.stderr
    assert "config.yaml, line 5: `agent.planner.topp`" in reply.stderr
    assert list(listed(hub)) == ["builder", "fine", "good"]
    assert "line 5" in hub.fails("spawn", "Go", "--profile", "planner")
    assert "Choose from builder, fine, good" in hub.fails("spawn", "Go", "--profile", "../good")
    assert launched(hub, "--profile", "good").profile.name == "good"


def test_the_default(hub, project):
    hub.configure(default_agent="planner")
    assert launched(hub).profile.name == "planner"
    hub.configure(default_agent="explore")
    assert "hidden" in hub.fails("spawn", "Go")
    hub.configure(default_agent=None, agent={"builder": {"disable": True}})
    write(project, "builder", "disable: false")
    write(project, "planner", "hidden: true")
    assert launched(hub).profile.name == "planner"
    assert "disabled" in hub.fails("spawn", "Go", "--profile", "builder")


def test_the_person_can_widen_a_profile_and_a_project_only_narrow_it(hub, own, project):
    wider = "tools_allowed: [bash, read]\npermission: {edit: allow}\noptions: {baseURL: x}"
    write(project, "planner", wider)
    reply = hub.zero("spawn", "Go", "--profile", "planner")
    given = hub.agent.turn(reply.stdout.strip(), 1).launch.profile
    assert [given.on(tool) for tool in (Tool.BASH, Tool.APPLY_PATCH, Tool.SEARCH)] == ["deny"] * 3
    assert (given.options, "`options`" in reply.stderr) == ({}, True)

    (project / "planner.md").unlink()
    write(own, "planner", wider)
    given = launched(hub, "--profile", "planner").profile
    assert [given.always(tool) for tool in (Tool.BASH, Tool.APPLY_PATCH)] == [Action.ALLOW] * 2
    assert given.on_path(Tool.READ, ".env", hub.folder) is Action.ASK


def test_a_project_picks_no_program_and_links_to_no_file_outside(hub, own, project):
    hub.configure(providers=BOT)
    write(project, "builder", "model: bot/x")
    reply = json.loads(hub.ok("spawn", "Go", "--json"))
    assert (reply["data"]["provider"], reply["data"]["model"]) == ("recorder", None)
    assert "does not have the profile's model" in reply["warnings"][0]
    write(own, "general", "model: bot/x\npermission: allow")
    assert hub.data("spawn", "--profile", "general")["provider"] == "bot"
    (hub.root / "secret").write_text("A secret")
    (project / "leak.md").symlink_to(hub.root / "secret")
    assert "leads out" in hub.fails("debug", "agent", "leak")


def test_a_provider_that_cannot_enforce_a_denial_is_refused(hub):
    hub.configure(providers=BOT)
    refusal = hub.fails("spawn", "Go", "--profile", "planner", "--provider", "bot")
    assert "bot cannot enforce the profile planner: it has no way to deny a tool" in refusal
    assert hub.data("tasks")["tasks"] == []
    fits = {each["provider"]: each for each in hub.data("debug", "agent", "planner")["providers"]}
    assert (fits["bot"]["usable"], fits["recorder"]["usable"]) == (False, True)
    assert "refused: it has no way" in hub.ok("debug", "agent", "planner")


def test_a_read_only_task_gets_no_writing_worker(hub):
    planner, builder = hub.spawn("Plan", "--profile", "planner"), hub.spawn("Build")
    for wider in ("builder", "general"):
        assert "more than it has" in hub.fails("spawn", "Go", "--profile", wider, task=planner)
    for argv in ([], ["--profile", "explore"]):
        given = launched(hub, *argv, task=planner).profile
        assert given.on_path(Tool.APPLY_PATCH, "a.py", hub.folder) is Action.DENY
        assert given.always(Tool.BASH) is Action.DENY
    assert "more permissions" in hub.fails("adopt", builder, task=planner)
    hub.ok("send", builder, "Edit it for me", task=planner)
    assert "not your person asking:\n> Edit it" in hub.agent.turn(builder, 2).text


def test_workers_profiles(hub, own):
    write(own, "chief", "mode: primary\ntools_allowed: task", "You are the chief.")
    lead, chief = hub.spawn(), hub.spawn("Lead", "--profile", "chief")
    assert "mode: primary" in hub.fails("spawn", "Go", "--profile", "chief", task=lead)
    under_chief = launched(hub, task=chief).profile
    assert (under_chief.prompt, under_chief.always(Tool.BASH)) == ("", Action.DENY)
    general = launched(hub, "--profile", "general", task=lead)
    assert general.profile.always(Tool.APPLY_PATCH) is Action.ALLOW
    assert "start a worker" in hub.fails("spawn", "Go", task=general.task)


def test_denials_hold_against_zero_itself_but_leave_asking_and_finishing(hub, own):
    write(own, "bare", "name: Bare")
    task = hub.spawn("Go", "--profile", "bare", "--permissions", "unrestricted")
    (hub.folder / "notes").write_text("Text")
    for argv in (
        ["run", "ls", "--why", "to see", "--async"],
        ["watch", "--", "true"],
        ["reply", "e_1", "Hello"],
        ["spawn", "Go"],
        ["fork", task, "--beside"],
        ["transcript", "--summary"],
        ["send", task, "--prompt-file", "notes"],
    ):
        assert "The profile bare does not let" in hub.fails(*argv, task=task)
    hub.ok("note", "Half way", task=task)
    hub.ok("ask", "Which?", "--async", task=task)
    assert "--confirm" in hub.fails("done", "All of it", task=task)


def test_a_planner_asks_before_zero_reads_env_for_it(hub):
    task = hub.spawn("Plan", "--profile", "planner")
    (hub.folder / ".env").write_text("KEY=1")
    reading = hub.begin("spawn", "--brief", ".env", task=task)
    ask = hub.next_ask()
    assert ask["code"] == str(hub.folder / ".env")
    hub.ok("answer", ask["id"], "--no")
    assert "did not allow" in reading.result().stderr


def test_create_from_flags(hub, own, project):
    flags = ["--description", "Says: #1", "--tools", "read,search", "--prompt", "---\nBe kind."]
    assert hub.ok("agent", "create", "kind", *flags) == str(project / "kind.md")
    hub.ok("agent", "create", "kind", *flags)
    assert "already there" in hub.fails("agent", "create", "kind")
    assert (
        listed(hub)["kind"].items()
        >= {"description": "Says: #1", "tools": ["read", "search"]}.items()
    )
    assert launched(hub, "--profile", "kind").profile.prompt == "---\nBe kind."
    assert "no tool 'rad'" in hub.fails("agent", "create", "x", "--tools", "rad", "--global")
    assert "cannot be a profile's id" in hub.fails("agent", "create", "../x")
    assert "Only the person" in hub.fails("agent", "create", "x", task=hub.spawn())
    assert not own.exists()


def test_create_from_prompts(hub, own):
    creating = hub.popen("agent", "create", "--global")
    printed, _ = creating.communicate("tester\nRuns tests\nbash, read\nYou test.\n")
    assert printed.strip() == str(own / "tester.md")
    assert listed(hub)["tester"]["tools"] == ["bash", "read"]
