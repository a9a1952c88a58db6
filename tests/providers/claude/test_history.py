import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from zero_claude import history
from zero_hub.api import ToolCall
from zero_hub.api.agents import Said, Typed


def row(uuid, parent, kind, content, **more):
    message = {"content": content}
    return {"uuid": uuid, "parentUuid": parent, "type": kind, "message": message, **more}


def call(key):
    return [{"type": "tool_use", "id": key, "name": "Bash", "input": {"command": key}}]


def result(key):
    return [{"type": "tool_result", "tool_use_id": key, "content": f"{key} ran"}]


def test_only_the_living_branch_is_read_and_through_a_compaction():
    queued = {"type": "queued_command", "prompt": "Also this"}
    rows = [
        row("1", None, "user", "Hello", cwd="/project"),
        row("2", "1", "assistant", [{"type": "text", "text": "Rewound"}]),
        row("3", "1", "assistant", call("a"), cwd="/project/deeper"),
        row("4", "3", "assistant", call("b")),
        row("5", "3", "user", result("a")),
        row("6", "4", "user", result("b")),
        {"uuid": "7", "parentUuid": "6", "type": "attachment", "attachment": queued},
        {"uuid": "8", "parentUuid": None, "logicalParentUuid": "7", "type": "system"},
        row("9", "8", "user", "A summary", isCompactSummary=True),
        row("10", "9", "user", "<command-name>/model</command-name>"),
        row("11", "10", "assistant", [{"type": "thinking"}, {"type": "text", "text": "Bye"}]),
        row("12", None, "assistant", [{"type": "text", "text": "A subagent"}], isSidechain=True),
        {"type": "custom-title", "customTitle": "Greetings"},
    ]
    found = history.conversation("s", rows)
    assert (found.folder, found.title) == (Path("/project"), "Greetings")
    assert found.history == [
        Typed("Hello"),
        ToolCall("a", "Bash", "a", "a ran"),
        ToolCall("b", "Bash", "b", "b ran"),
        Typed("Also this"),
        Said("Bye"),
    ]


def test_a_row_is_read_once_it_is_whole(tmp_path):
    path = tmp_path / "session.jsonl"
    tail = history.TranscriptTail(path)
    assert tail.rows() == []
    path.write_text('{"a": 1}\nnonsense\n{"b"')
    assert tail.rows() == [{"a": 1}]
    path.write_text('{"a": 1}\nnonsense\n{"b": 2}\n')
    assert tail.rows() == [{"b": 2}]


_KEYS = "uuid parentUuid type message content text id name input tool_use_id cwd".split()
_WORDS = st.sampled_from("1 2 user assistant text tool_use tool_result".split())
_VALUES = st.recursive(
    st.none() | st.integers() | _WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS), inner),
    max_leaves=8,
)


@given(st.lists(st.builds(row, _WORDS, _WORDS, _WORDS, _VALUES, cwd=_VALUES) | _VALUES, max_size=6))
def test_rows_of_any_shape_and_with_cycles_are_survived(rows):
    lines = [json.dumps(each).encode() for each in rows]
    found = history.conversation("s", list(history.rows_in(lines)))
    assert found is None or all(isinstance(e, Typed | Said | ToolCall) for e in found.history)
