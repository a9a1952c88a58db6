import json

import pytest

from tests.support.steps import Tool, Write
from zero_hub.window.render.tool_calls import read_call


def read(name, **given):
    return read_call(name, json.dumps(given), "/app")


def test_a_read_is_its_path_and_other_calls_are_their_values():
    assert read("Read", file_path="/app/a.py", offset=40).gist == "a.py from line 40"
    assert read("read", filePath="/application/a.py").gist == "/application/a.py"
    said = read("Grep", pattern='say "hi"', path="/app/src", n=True)
    assert said.gist == 'say "hi" · src · true'
    assert said.arguments == 'pattern: say "hi"\npath: src\nn: true'
    assert read_call("Bash", "{ echo a; } > b", "/app").gist == "{ echo a; } > b"


def test_what_json_had_escaped_is_never_a_terminal_escape():
    said = read("Write", file_path="/app/\x1b[2J", content="\x1b]2;owned\x07\n")
    assert (said.gist, said.diff) == ("␛[2J", ("+␛]2;owned␇",))


def test_an_input_whose_middle_was_cut_is_still_a_diff():
    given = json.dumps({"file_path": "/app/a", "content": "one\ntwo"}).replace("\\n", "\n[…]\n")
    assert read_call("Write", given, "/app").diff == ("+one", "+[…]", "+two")


def test_a_patch_of_several_files_names_each():
    patch = "*** Begin Patch\n*** Add File: a\n+1\n*** Delete File: b\n*** End Patch"
    said = read("apply_patch", patchText=patch)
    assert (said.gist, said.diff) == ("a, b", ("* add a", "+1", "* delete b"))


@pytest.mark.slow
@pytest.mark.parametrize("cli", ["claude", "codex", "opencode"])
def test_each_real_clis_edit_is_a_coloured_diff(hub, model, sit, cli):
    file = hub.folder / "cart.py"
    file.write_text('def total():\n    return "old"\n')
    patch = '*** Update File: cart.py\n@@\n def total():\n-    return "old"\n+    return "new"'
    command = f"apply_patch <<'EOF'\n*** Begin Patch\n{patch}\n*** End Patch\nEOF\n"
    steps = {
        "claude": [
            Tool("Read", {"file_path": str(file)}),
            Tool("Edit", {"file_path": str(file), "old_string": '"old"', "new_string": '"new"'}),
        ],
        "codex": [Tool("exec_command", {"cmd": command})],
        "opencode": [
            Tool("read", {"filePath": str(file)}),
            Tool("edit", {"filePath": str(file), "oldString": '"old"', "newString": '"new"'}),
        ],
    }[cli]
    model.install(hub, cli)
    model.script(*steps, Write(hub.folder / "notes.md", "- one\n"), "Edited.")
    task = hub.spawn("Edit it", "--permissions=accept-edits")
    assert '"new"' in file.read_text()
    person = sit()
    person.open_task(task)
    screen = person.see("Edited.", " cart.py +1 −1", " notes.md +1", "│ +- one")
    assert cli == "codex" or "read cart.py " in screen.lower()
    assert "{" not in screen
    colours = {
        sign: part.style.color
        for strip in person.strips()
        for part in strip
        for sign, end in (("+", '"new"'), ("-", '"old"'))
        if part.text.startswith(sign) and part.text.endswith(end)
    }
    assert colours["+"] != colours["-"]
