import json

from hypothesis import given
from hypothesis import strategies as st

from zero_pad import names


def listed(hub, *argv):
    return [pad["name"] for pad in hub.data("pad", "list", *argv)["pads"]]


def test_tasks_and_the_person_share_a_pad(hub):
    task = hub.spawn("Work", "--label", "parser")
    hub.ok("pad", "write", "Plans/Café", "--file", "-", stdin="\ufeffone\r\ntwo\r\n")
    hub.ok("pad", "write", " plans / cafe\u0301", "- three", "--append", task=task)
    hub.ok("pad", "edit", "plans/café", "two", "2", task=task)
    hub.restart()
    assert hub.ok("pad", "read", "plans/café") == "one\n2\n- three"
    assert hub.ok("pad", "read", "plans/café", "--from", 2, "--lines", 1) == "2"
    assert hub.data("pad", "read", "plans/café", "--revision", 1)["text"] == "one\ntwo\n"
    [pad] = hub.data("pad", "list")["pads"]
    assert (pad["name"], pad["revision"], pad["lines"], pad["by"]) == ("Plans/Café", 3, 3, "parser")


def test_lines_end_where_an_editor_ends_them(hub):
    assert hub.data("pad", "write", "pad", "one\fstill\r\ntwo\r\nthree")["lines"] == 3
    hub.ok("pad", "edit", "pad", "still\ntwo", "still\r\n2")
    hub.ok("pad", "edit", "pad", "2\r\nthree", "2\n3")
    assert hub.data("pad", "read", "pad", "--from", 2)["text"] == "2\n3"


def test_an_agent_has_them_as_mcp_tools(hub):
    with hub.popen("mcp") as server:

        def tool(verb, **arguments):
            params = {"name": f"zero_pad_{verb}", "arguments": arguments}
            call = {"jsonrpc": "2.0", "id": verb, "method": "tools/call", "params": params}
            print(json.dumps(call), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]["content"][0]["text"].strip()

        tool("write", name="plan", text="- step one", append=True)
        tool("edit", name="plan", old="one", new="two")
        tool("move", name="plan", to="work/")
        assert tool("search", words=["two"]) == "work/plan\n  1: - step two"
        assert tool("read", name="work/plan") == "- step two"
        tool("archive", name="work/plan")
        assert "work/plan" in tool("list", archived=True)


def test_writers_at_the_same_time_lose_nothing(hub):
    calls = [hub.begin("pad", "write", "log", f"line {n}", "--append") for n in range(60)]
    assert {call.result().code for call in calls} == {0}
    assert set(hub.ok("pad", "read", "log").split("\n")) == {f"line {n}" for n in range(60)}
    assert "11 to 60" in hub.fails("pad", "read", "log", "--revision", 10)
    assert hub.data("pad", "read", "log", "--revision", 11)["lines"] == 11
    assert "revision 60, not 59" in hub.fails("pad", "write", "log", "x", "--if-revision", 59)
    hub.ok("pad", "write", "log", "x", "--if-revision", 60)
    hub.ok("pad", "write", "new", "x", "--if-revision", 0)


def test_a_search_gives_the_lines_of_the_pads_that_have_every_word(hub):
    hub.ok("pad", "write", "notes/cache", "intro\nThe STRASSE is 100% slow\nparse_header() 缓存")
    hub.ok("pad", "write", "other", "slow too, 1000 times")
    assert hub.ok("pad", "search", "straße", "header(") == (
        "notes/cache\n  2: The STRASSE is 100% slow\n  3: parse_header() 缓存"
    )
    for words, found in [
        ("slow", ["other", "notes/cache"]),
        ("cache slow", ["notes/cache"]),
        ("100%", ["notes/cache"]),
        ("存", ["notes/cache"]),
        ("slow absent", []),
    ]:
        assert [pad["name"] for pad in hub.data("pad", "search", words)["pads"]] == found


def test_pads_are_organised_in_folders(hub):
    for name in ["a/one", "a/a/one", "ab", "b/one"]:
        hub.ok("pad", "write", name, f"was {name}")
    assert listed(hub, "a/") == ["a/a/one", "a/one"]
    assert "already a scratchpad named b/one" in hub.fails("pad", "move", "a", "b")
    hub.ok("pad", "move", "a", "a/")
    hub.ok("pad", "move", "ab", "AB")
    hub.ok("pad", "move", "b/one", "/")
    assert listed(hub) == ["a/a/a/one", "a/a/one", "AB", "one"]
    assert hub.ok("pad", "read", "a/a/one") == "was a/one"


def test_a_task_may_archive_and_only_the_person_may_delete(hub):
    task = hub.spawn()
    hub.ok("pad", "write", "old", "words")
    hub.ok("pad", "archive", "old", task=task)
    assert (listed(hub), listed(hub, "--archived")) == ([], ["old"])
    assert not hub.data("pad", "search", "words")["pads"]
    assert hub.data("pad", "search", "words", "--archived")["pads"]
    hub.ok("pad", "archive", "old", "--undo", task=task)
    assert listed(hub) == ["old"]
    assert "Only the person" in hub.fails("pad", "delete", "old", task=task)
    hub.ok("pad", "delete", "old")
    assert hub.data("pad", "write", "old", "anew")["revision"] == 1


def test_bad_input_is_refused_and_changes_nothing(hub):
    hub.ok("pad", "write", "pad", "aaa")
    hub.ok("pad", "write", "folder/pad", "aaa")
    for argv, cause in [
        (["write", "/", "x"], "name is empty"),
        (["write", "x" * 201, "x"], "200 characters"),
        (["write", "pad"], "either"),
        (["write", "pad", "-"], "`--file -` is standard input"),
        (["archive", "folder"], "is a folder"),
        (["write", "pad", "x", "--file", "-"], "either"),
        (["write", "pad", "x" * (1 << 20), "--append"], "at most"),
        (["edit", "pad", "aa", "b"], "more than once"),
        (["edit", "pad", "", "b"], "more than once"),
        (["edit", "pad", "z", "b"], "does not have"),
        (["read", "pad", "--from", "2"], "ends at line 1"),
        (["read", "nothing"], "no scratchpad"),
        (["move", "nothing", "x"], "no scratchpad"),
        (["move", "pad", ""], "name is empty"),
        (["search", " "], "1 to 20"),
    ]:
        assert cause in hub.fails("pad", *argv), argv[:2]
    assert "UTF-8" in hub.fails("pad", "write", "pad", "--file", "-", stdin=b"\0\1")
    assert hub.data("pad", "read", "pad")["revision"] == 1


@given(st.text(st.sampled_from("aé/. \n\x1b"), max_size=12))
def test_a_cleaned_name_finds_itself(typed):
    name = names.clean(typed)
    assert names.clean(name) == name
    assert name.isprintable()
    assert not name.startswith("/")
