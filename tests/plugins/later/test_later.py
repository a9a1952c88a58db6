from concurrent.futures import wait
from pathlib import Path

from zero_later import handlers

DAY = 86400


def save(hub, *argv, **how):
    return hub.data("later", "save", *argv, **how)["id"]


def listed(hub, *argv):
    return [item["id"] for item in hub.data("later", "list", *argv)["items"]]


def test_an_item_keeps_its_write_up_links_and_copies_of_its_attachments(hub):
    task = hub.spawn("Work", "--label", "parser")
    picture = hub.folder / "crash dump.png"
    picture.write_bytes(b"\x89PNG\0\xff")
    item = save(
        hub,
        *("Fix the cache", "--asked", "--file", "-", "--attach", picture.name),
        *("--link", "https://example.com/1", "--link", "https://example.com/2"),
        task=task,
        stdin="\ufeff# Why\r\nIt is stale.\r\n",
    )
    picture.unlink()
    hub.advance(30 * DAY)
    hub.restart()
    full = hub.data("later", "view", item)
    assert (full["note"], full["text"]) == ("Fix the cache", "# Why\nIt is stale.\n")
    assert (full["task"], full["by"], full["suggested"]) == (task, "parser", False)
    assert full["links"] == ["https://example.com/1", "https://example.com/2"]
    [copy] = full["attachments"]
    assert (copy["name"], Path(copy["path"]).read_bytes()) == (picture.name, b"\x89PNG\0\xff")
    page = hub.ok("later", "view", item)
    assert all(part in page for part in ["It is stale.", copy["path"], "example.com/2", "parser"])
    hub.ok("later", "delete", item)
    assert not Path(copy["path"]).exists()
    assert "no Later item" in hub.fails("later", "view", item)
    assert save(hub, "Next", "--asked") != item


def test_a_task_has_three_open_suggestions_at_most(hub):
    task, other = hub.spawn(), hub.spawn()
    calls = [hub.begin("later", "save", f"Idea {n}", task=task) for n in range(6)]
    assert sorted(call.result().code for call in wait(calls).done) == [0, 0, 0, 1, 1, 1]
    first, second, _ = listed(hub)
    assert "at most 3" in hub.fails("later", "save", "More", task=task)
    assert hub.ok("later", "list").startswith("Suggested by agents\n")
    save(hub, "Another task's", task=other)
    save(hub, "Asked for", "--asked", task=task)
    hub.ok("later", "done", first, task=task)
    save(hub, "In the place of a done one", task=task)
    assert "at most 3" in hub.fails("later", "open", first, task=task)
    hub.ok("later", "keep", second)
    hub.ok("later", "open", first, task=task)


def test_the_limit_holds_for_each_agent_outside_zero_and_not_for_the_person(hub):
    for number in range(3):
        save(hub, f"Idea {number}", env={"ZERO_AGENT": "scout"})
        save(hub, f"Mine {number}")
    assert "scout has" in hub.fails("later", "save", "More", env={"ZERO_AGENT": "scout"})
    save(hub, "More", env={"ZERO_AGENT": "other"})
    assert "suggestion" not in hub.ok("later", "save", "Mine too")


def test_a_suggestion_goes_after_a_week_unless_the_person_keeps_it(hub):
    task = hub.spawn()
    kept, lost = save(hub, "Good", task=task), save(hub, "Poor", task=task)
    assert "Only the person" in hub.fails("later", "keep", lost, task=task)
    hub.ok("later", "keep", kept)
    hub.advance(7 * DAY - 600)
    for argv in (["edit", lost, "--note", "Poor still"], ["done", lost], ["open", lost]):
        hub.ok("later", *argv, task=task)
    assert listed(hub) == [lost, kept]
    hub.advance(600)
    assert listed(hub, "--all") == [kept]
    assert listed(hub, "poor") == []


def test_an_edit_makes_a_version_and_keeps_the_earlier_ones(hub):
    log = hub.folder / "run.log"
    log.write_text("first")
    argv = ["--file", "-", "--link", "https://a.example", "--attach", log]
    item = save(hub, "Old", "--asked", *argv, stdin="old words")
    log.write_text("second")
    hub.ok("later", "edit", item, "--note", "New", "--link", "https://b.example", "--attach", log)
    assert "unchanged" in hub.ok("later", "edit", item, "--note", "New", "--attach", log)
    gone = ["--remove", "https://a.example", "--remove", "run.log"]
    hub.ok("later", "edit", item, "--file", "-", *gone, stdin="new words")
    seen = [hub.data("later", "view", item, "--version", number) for number in (1, 2, 3)]
    assert [
        (v["note"], v["text"], v["links"], [Path(a["path"]).read_text() for a in v["attachments"]])
        for v in seen
    ] == [
        ("Old", "old words", ["https://a.example"], ["first"]),
        ("New", "old words", ["https://a.example", "https://b.example"], ["second"]),
        ("New", "new words", ["https://b.example"], []),
    ]
    assert hub.data("later", "view", item) == seen[2]
    assert "1 to 3" in hub.fails("later", "view", item, "--version", "4")
    assert (listed(hub, "old"), listed(hub, "new words")) == ([], [item])


def test_a_search_finds_every_word_anywhere_and_reads_none_as_an_operator(hub):
    body = save(hub, "Other", "--asked", "--file", "-", stdin="The café's cache NOT warm 缓存失效")
    head = save(hub, "Cache misses", "--asked", "--link", "https://example.com/flaky")
    hub.ok("later", "done", body)
    assert (listed(hub), listed(hub, "--all")) == ([head], [head, body])
    assert listed(hub, "CACH") == [head, body]
    assert listed(hub, "cache", "flaky") == [head]
    for words in ["cafe", "cache NOT warm", "失效", '"warm', "warm*)"]:
        assert listed(hub, words) == [body], words
    for words in ["note:cache", "cache OR other", '"', "*", "-", "NEAR(a b)"]:
        assert listed(hub, words) == [], words


def test_a_task_deletes_only_its_own_items_and_its_workers(hub):
    lead, other = hub.spawn(), hub.spawn()
    worker = hub.spawn("Help", task=lead)
    persons, others = save(hub, "Mine", "--asked"), save(hub, "Theirs", task=other)
    for item in (persons, others):
        assert "neither this task" in hub.fails("later", "delete", item, task=lead)
    hub.ok("later", "delete", save(hub, "Worker's", task=worker), task=lead)
    hub.ok("later", "done", persons, task=lead)
    assert listed(hub, "--all") == [others, persons]
    hub.ok("later", "edit", others, "--note", "In my words")
    assert "person's own edits" in hub.fails("later", "delete", others, task=other)


def test_an_attachment_whose_name_shows_as_dots_stays_in_its_folder(hub):
    (hub.folder / "..\x1b").write_text("data")
    [copy] = hub.data("later", "view", save(hub, "Odd", "--attach", "..\x1b"))["attachments"]
    assert (copy["name"], Path(copy["path"]).read_text()) == ("file", "data")


def test_bad_input_is_refused_and_changes_nothing(hub, monkeypatch):
    monkeypatch.setattr(handlers, "CALL_BYTES", 3)
    item = save(hub, "Fine", "--asked")
    (hub.folder / "other").write_text("ab")
    with (hub.folder / "huge").open("wb") as huge:
        huge.truncate((25 << 20) + 1)
    (hub.folder / "binary").write_bytes(b"\0\1")
    for argv, cause in [
        (["save", " \n"], "empty"),
        (["save", "x" * 201], "200 characters"),
        (["save", "x", "--link", "not a link"], "not a link"),
        (["save", "x", "--link", "Note: see above"], "not a link"),
        (["save", "x", "--attach", "missing"], "missing"),
        (["save", "x", "--attach", "."], "directory"),
        (["save", "x", "--attach", "huge"], "More than"),
        (["save", "x", "--attach", "binary", "--attach", "./binary"], "Two attachments"),
        (["save", "x", "--attach", "binary", "--attach", "other"], "One call attaches"),
        (["save", "x", "--file", "-", "--attach", "-"], "both"),
        (["save", "x", "--file", "binary"], "--attach"),
        (["edit", item], "Say what"),
        (["edit", item, "--note", "New", "--remove", "nothing"], "no link or attachment"),
        (["view", item, "--version", "0"], "no version 0"),
        (["done", "l_" + "9" * 30], "no Later item"),
    ]:
        assert cause in hub.fails("later", *argv), argv
    assert [(i["note"], i["versions"]) for i in hub.data("later", "list")["items"]] == [("Fine", 1)]


def test_what_the_person_saves_is_kept_and_an_outside_agents_idea_is_not(hub):
    hub.ok("later", "save", "My idea")
    hub.ok("later", "save", "Its idea", env={"ZERO_AGENT": "cursor"})
    hub.advance(8 * 86400)
    [item] = hub.data("later", "list")["items"]
    assert (item["note"], item["suggested"]) == ("My idea", False)
