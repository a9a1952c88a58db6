from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_hub.api import InvalidInput
from zero_hub.api.agents import Action, Profile, Rule, Tool
from zero_hub.api.agents.profiles import strictest
from zero_hub.profiles.builtin import built_in
from zero_hub.profiles.definitions import from_markdown
from zero_hub.profiles.merge import resolve

ALLOW, ASK, DENY = Action
CLEAN = """\
---
name: Reviewer
tools_allowed:
  - read
  - search
permission:
  edit: deny
---

First line.

---
Last line.
"""


def parsed(source):
    return from_markdown(
        "a.md", source if isinstance(source, bytes) else source.encode(), "/home/p"
    )


def profile(front_matter):
    return resolve("a", [parsed(f"---\n{front_matter}\n---\n")]).profile()


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("---\n", "--- \t\n", 2).rstrip(),
        CLEAN.replace("\n  - read\n  - search", " Read, search,"),
        CLEAN.replace("\n  - read\n  - search", " ['read,search']"),
        CLEAN.replace("First line.", "\x1b[32mFirst line.\x1b[0m\0"),
        CLEAN.replace("edit: deny", "Edit: Deny"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    assert parsed(saved) == parsed(CLEAN)
    assert parsed(saved).values["prompt"] == "First line.\n\n---\nLast line."


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("---\nname: a\ntool_allowed: [read]\n---", "line 3: `tool_allowed`: there is no such"),
        ("\n---\nname: a\ntools_allowed: raed\n---", "line 4: `tools_allowed`: there is no tool"),
        ("---\npermission:\n  bash:\n    'git *': yes\n---", "line 4: .*not allow, ask or deny"),
        ("---\npermission:\n  bahs: deny\n---", "line 3: .*no tool 'bahs'"),
        ("---\n\ntemperature: warm\n---", "line 3: `temperature`"),
        ("---\nsteps: 0\n---", "line 2: `steps`"),
        ("---\nsteps: 1\nmaxSteps: 2\n---", "line 3: `maxSteps`"),
        ("---\nmode: sometimes\n---", "line 2: `mode`"),
        ("---\ncolor: green\n---", "line 2: `color`"),
        ("---\nname: a\ndescription: this: that\n---", "line 3: not valid YAML"),
        ("---\nname: a\nname: b\n---", "line 3: not valid YAML"),
        ("---\noptions:\n  when: !!binary aGk=\n---", "line 2: `options`"),
        ("---\nname: a\nThe prompt", "line 1: .*no closing"),
        (b"---\nname: caf\xe9\n---", "line 2: it is not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_line(source, cause):
    with pytest.raises(InvalidInput, match=f"a.md, {cause}"):
        parsed(source)


_PIECES = ["---\n", "permission:", "tools_allowed:", "options:", " bash", ": ", "deny", "\n", "  "]


@given(st.lists(st.sampled_from([*_PIECES, *"[]{}*&!'-,1"]) | st.text(max_size=3), max_size=20))
def test_any_text_is_read_or_refused(pieces):
    try:
        resolve("a", [parsed(f"---\n{''.join(pieces)}\n---\n")]).profile()
    except InvalidInput as error:
        refusal = str(error)
    else:
        refusal = "a.md is fine"
    assert refusal.startswith("a.md")


def test_a_custom_profile_starts_with_everything_denied():
    assert {profile("name: a").always(tool) for tool in Tool} == {DENY}
    given = profile("tools_allowed: read, bash\npermission: {bash: deny, search: ask}")
    assert {tool: given.always(tool) for tool in Tool if given.always(tool) is not DENY} == {
        Tool.READ: ALLOW,
        Tool.SEARCH: ASK,
    }


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("git diff", ALLOW),
        ("git  diff --stat 2>&1", ALLOW),
        ("git difftool", DENY),
        ("git push origin", ASK),
        ("git diff && git push", ASK),
        *((f"git diff {join} rm x", DENY) for join in (";", "|", "&", "\n", ">", "$(", "`")),
    ],
)
def test_every_part_of_a_command_is_judged(command, verdict):
    given = profile("permission:\n  bash: {git diff *: allow, git push *: ask, '*': deny}")
    assert given.on_command(command) is verdict


@pytest.mark.parametrize(
    ("tool", "path", "verdict"),
    [
        (Tool.READ, "src/a.py", ALLOW),
        (Tool.READ, "/etc/hosts", ALLOW),
        (Tool.READ, ".env", ASK),
        (Tool.READ, "app/.ENV.local", ASK),
        (Tool.READ, "harmless", ASK),
        (Tool.READ, ".env.example", ALLOW),
        (Tool.APPLY_PATCH, ".zero/plans/a.md", ALLOW),
        (Tool.APPLY_PATCH, ".zeroxzero/plans/a.md", ALLOW),
        (Tool.APPLY_PATCH, "/own/plans/a.md", ALLOW),
        (Tool.APPLY_PATCH, "src/a.py", DENY),
        (Tool.APPLY_PATCH, ".zero/plans/../agents/a.md", DENY),
        (Tool.APPLY_PATCH, "../.zero/plans/a.md", DENY),
        (Tool.APPLY_PATCH, ".zero/plans/out/a.py", DENY),
    ],
)
def test_the_planner_s_paths(tmp_path, tool, path, verdict):
    (tmp_path / ".zero/plans").mkdir(parents=True)
    (tmp_path / ".zero/plans/out").symlink_to(tmp_path)
    (tmp_path / "harmless").symlink_to(".env")
    planner = resolve("planner", [built_in("/own/plans")["planner"]]).profile()
    assert planner.on_path(tool, path, tmp_path) is verdict


def test_outside_its_folder_a_custom_profile_needs_leave():
    given = profile("tools_allowed: read\npermission: {external_directory: {~/docs/*: allow}}")
    verdicts = [given.on_path(Tool.READ, p, Path("/w")) for p in ("a", "../a", "/home/p/docs/a")]
    assert verdicts == [ALLOW, DENY, ALLOW]


_RULES = st.builds(
    Rule, st.just(Tool.BASH), st.sampled_from(Action), st.sampled_from(["*", "a*", "*b"])
)
_LAYERS = st.lists(st.lists(_RULES, max_size=4).map(tuple), max_size=3).map(tuple)


@given(_LAYERS, _LAYERS, st.sampled_from(["a", "ab", "b", "c"]))
def test_a_layer_only_takes_away_and_always_means_always(some, more, command):
    wide, narrow = Profile(layers=some), Profile(layers=some + more)
    verdict = narrow.on_command(command)
    assert strictest([wide.on_command(command), verdict]) is verdict
    assert narrow.always(Tool.BASH) in (None, verdict)
    assert not narrow.exceeds(wide)


@pytest.mark.parametrize("pattern", ["git push:*", "git push :*", " git  push *"])
def test_a_commands_pattern_denies_what_its_writer_meant(pattern):
    rules = f'{{"{pattern}": deny, "npm run test:*": ask}}'
    found = profile(f"tools_allowed: bash\npermission: {{bash: {rules}}}")
    commands = ["git push", "git push -f origin", "git pushy", "npm run test:unit"]
    assert list(map(found.on_command, commands)) == [DENY, DENY, ALLOW, ASK]


@pytest.mark.parametrize(
    ("pattern", "said"),
    [("“git push *”", "curly quote"), ("‘rm *’", "curly quote"), ("Bash(rm:*)", "brackets")],
)
def test_a_pattern_that_could_never_match_is_refused(pattern, said):
    with pytest.raises(InvalidInput, match=f"line 4.*{said}"):
        profile(f"permission:\n  bash:\n    {pattern}: deny")


@pytest.mark.parametrize("above", ["<!-- Ours.\n Keep. -->\n", "# Reviewer\n\n<!-- a -->\n\n"])
def test_a_comment_above_the_front_matter_changes_nothing(above):
    assert parsed(above + CLEAN) == parsed(CLEAN)


@pytest.mark.parametrize("text", ["Reviewer\n" + CLEAN, "\n" + CLEAN.replace("---", "—")])
def test_rules_outside_the_front_matter_are_refused(text):
    with pytest.raises(InvalidInput, match="line 4: `tools_allowed` is outside"):
        parsed(text)


def test_a_prompt_may_start_with_a_heading_and_show_rules_as_code():
    text = "# Role\n\n---\n\nWrite this:\n```\npermission: ask\n```"
    assert parsed(text).values == {"prompt": text}
