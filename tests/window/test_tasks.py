import os
import tempfile
import threading
import time

import pytest

from zero_hub.api import ToolCall
from zero_hub.api.agents import Said, Usage
from zero_hub.store.database import Store
from zero_hub.transcripts.transcript import EntryKind, Transcript


def tasks(hub):
    return hub.data("tasks")["tasks"]


def still(person):
    person.until(lambda: time.monotonic() > person.window.sidebar.guard.armed_at)


def test_the_sidebar_puts_what_needs_the_person_first(hub, sit):
    urgent, lead = hub.spawn("Old but urgent"), hub.spawn("The lead")
    worker = hub.spawn("Its worker", task=lead)
    hub.ok("wait", lead)
    hub.ok("schedule", "look again", "--in", "2h", task=lead)
    hub.ok("issue", "ENG-7", "working", "the cart", task=lead)
    person = sit()
    hub.ok("note", "ready", "--needs", "merge it", task=urgent)
    person.see("Needs you 1", "merge it", "└ ◔ Its worker", "ENG-7 the cart")
    assert person.window.sidebar.rows.keys() == [urgent, lead, worker]
    person.press("ctrl+g")
    assert person.window.task_page.shown.id == urgent


def test_switching_and_closing_by_key_and_click(hub, sit):
    apple, pear, plum = hub.spawn("Apple"), hub.spawn("Pear"), hub.spawn("Plum")
    person = sit()
    page = person.window.task_page
    person.press("ctrl+s", "down", "down", "up", "enter")
    person.until(lambda: page.shown and page.shown.id == pear)
    person.click("Plum")
    assert page.shown.id == plum
    hub.agent.hold()
    hub.ok("send", apple, "a long job")
    person.see("1/3 working")
    still(person)
    person.click("✕", after="Apple")
    person.until(lambda: apple not in person.window.board.tasks)
    assert (hub.row(apple)["archived"], page.shown.id) == (True, plum)
    assert person.window.focused is page.message_box.composer
    hub.agent.release()
    still(person)
    person.click("[-]")
    person.until(lambda: page.shown.id == pear)
    person.press("ctrl+s", *"app")
    person.see("closed", "Apple")
    person.press("enter")
    person.see("a long job")
    assert [row["id"] for row in tasks(hub)] == [apple, pear]


def test_closing_asks_first_if_it_would_end_something(hub, sit):
    lead = hub.spawn("Lead")
    worker = hub.spawn("Worker", task=lead)
    hub.ok("wait", lead)
    hub.ok("schedule", "look again", "--in", "2h", task=worker)
    hub.ok("ask", "Which?", "--async", task=lead)
    hub.agent.hold()
    hub.ok("send", lead, "a long job")
    person = sit(size=(80, 24))
    person.open_task(lead)
    person.until(lambda: person.window.board.in_turn(lead))
    still(person)
    person.press("escape", "ctrl+w")
    person.see("Close Lead?", "This ends 1 running turn, 1 open ask, 1 follow.")
    person.press("n")
    person.click("[-]")
    person.see("This ends 1 open ask, 1 follow.")
    assert not hub.row(lead)["archived"]
    person.click("[y] Yes")
    person.see("Closed Lead.", "Welcome to Zero.")
    assert hub.row(worker)["archived"]
    assert person.window.focused is person.window.sidebar.rows


def test_a_new_task_gets_the_profile_the_provider_and_the_launch_folder(hub, sit):
    hub.configure(providers={"zother": {"type": "recorder"}})
    project = hub.root / ("long-" * 20 + "project")
    project.mkdir()
    person = sit(folder=str(project))
    person.see("Welcome to Zero.", "ctrl+n", "Start a task in this folder")
    person.click("[+]")
    person.see("builder", "planner", "zother", "long-project ─")
    person.click("zother")
    person.press("shift+tab", "shift+tab", "shift+tab", *"Fix the parser", "enter")
    person.see("— waiting", "Started in …")
    (row,) = tasks(hub)
    made = (row["provider"], row["profile"], row["folder"], row["label"])
    assert made == ("zother", "builder", str(project), "Fix the parser")


@pytest.mark.parametrize(
    ("name", "why"), [("", "is gone"), ("/no/such", "is gone"), (os.fsdecode(b"/caf\xe9"), "UTF-8")]
)
def test_a_launch_folder_that_cannot_be_used_is_explained_and_another_offered(hub, sit, name, why):
    person = sit(folder=name, size=(80, 24))
    person.press("ctrl+n")
    person.see(why, "No task was started.", "Use this folder")
    person.press("escape")
    person.see("No folder was picked")
    assert tasks(hub) == []


def test_the_name_of_the_launch_folder_is_never_an_escape(hub, sit):
    with tempfile.TemporaryDirectory("\x1b]2;owned[b]", dir="/tmp") as folder:  # a short path
        person = sit(folder=folder)
        person.press("ctrl+n")
        person.see("␛]2;owned[b]", "builder")


def test_change_directory_starts_another_task_and_moves_none(hub, sit):
    task = hub.spawn("Stay")
    (hub.folder / "inner").mkdir()
    person = sit()
    person.open_task(task)
    person.press(*"/change-directory", "enter")
    person.see("inner/")
    person.press("escape")
    person.see("No folder was picked")
    person.press(*"/change-directory /missing", "enter")
    person.see("Cannot open /missing", "Use this folder")
    person.press(*"/nowhere", "enter")
    person.see("Cannot open /nowhere")
    person.press("escape", *"/change-directory inner", "enter", "enter")
    person.see("builder")
    person.lose_sight_of("Cannot open")
    assert person.window.task_page.shown.id == task
    person.press("enter")
    person.see("Nothing has been said yet.")
    assert [row["folder"] for row in tasks(hub)] == [str(hub.folder), str(hub.folder / "inner")]


def test_on_another_computer_the_folder_is_picked_there(hub, sit):
    person = sit(computer="studio", folder="/only/here")
    person.press("ctrl+n")
    person.see("Use this folder")
    person.press(*str(hub.folder), "enter", "enter", "enter")
    assert person.until(lambda: tasks(hub))[0]["folder"] == str(hub.folder)


def test_the_conversation_streams_folds_and_shows_what_woke_it(hub, sit):
    task, go_on = hub.spawn("Start"), threading.Event()

    def script(turn):
        turn.host.report(ToolCall("1", "Bash", "make test"))
        turn.host.report(Said("So **far** so", partial=True))
        go_on.wait(30)
        turn.host.report(ToolCall("1", "Bash", "make test", "3 passed"))
        turn.host.report(Usage(cost=1.5))
        return "So **far** so good, with List<T>.\n[zero: waiting]"

    hub.agent.script = script
    person = sit(size=(160, 32))
    person.open_task(task)
    hub.ok("notify", task, "the build is out")
    person.see("Wake-up", "From a script: the build is out", "… Bash make test", "So far so")
    go_on.set()
    screen = person.see("✓ Bash make test", "So far so good, with List<T>.", "$1.50")
    assert "3 passed" not in screen
    assert "[zero:" not in screen
    person.click("Bash")
    person.drag_over("3 passed")
    person.press("ctrl+c")
    assert person.window.clipboard == "3 passed"
    hub.ok(
        "table", "PRs", "--column", "State", "--column", "Risk", "--row", "done | high", task=task
    )
    hub.ok("attr", "PR", "https://a.example/1", task=task)
    person.see("high", "https://a.example/1")
    pills = [s.text for strip in person.strips() for s in strip if s.style and s.style.reverse]
    assert {" done ", " high "} <= set(pills)
    person.click("https://a.example/1")
    assert person.window.clipboard == "https://a.example/1"  # there is no desktop to open it on


def test_a_long_conversation_comes_in_pages(hub, sit):
    task = hub.spawn("The very first")

    def fill(services):
        with services[Store].transaction():
            for number in range(150):
                services[Transcript].add(task, EntryKind.SAID, f"Line {number}.")

    hub.inside(fill)
    person = sit(size=(80, 24))
    person.open_task(task)
    person.see("Line 149.")
    conversation = person.window.task_page.conversation
    assert len(conversation.entries) == 60
    person.press("pageup")
    top = conversation.in_view()[0]
    hub.inside(lambda services: services[Transcript].add(task, EntryKind.SAID, "Newest."))
    person.until(lambda: len(conversation.entries) == 61)
    assert conversation.in_view()[0] == top
    person.press("shift+tab")
    for count in (121, 153):
        person.press("home")
        person.until(lambda count=count: len(conversation.entries) == count)
    person.press("home")
    person.see("│ The very first")
    person.press("end")
    person.see("Newest.")


def test_the_queue_is_edited_reordered_and_deleted_from(hub, sit):
    task, other = hub.spawn(), hub.spawn()
    hub.agent.hold()
    hub.ok("send", task, "busy")
    hub.agent.turn(task, 2)
    person = sit()
    person.open_task(task)
    person.press(*"one", "enter", *"two", "enter", *"three", "enter", *"my draft")

    def queued(*texts):
        person.until(
            lambda: tuple(m["text"] for m in hub.data("queue", "list", task)["queue"]) == texts
        )
        queue = person.window.task_page.queue
        person.until(lambda: tuple(m.text for m in queue.messages.values()) == texts)

    queued("one", "two", "three")
    person.press("shift+tab", "J", "J", "K")
    queued("two", "one", "three")
    person.press("e", "ctrl+z", "!", "escape")
    person.see("Drop your changes?")
    person.press("n", "enter", "?")
    queued("two", "one!", "three")
    assert person.typed == "my draft?"
    person.press("shift+tab", "d")
    person.see("Delete this from the queue?")
    person.press("n", "down", "delete", "y")  # which elsewhere closes the task
    queued("two", "one!")
    person.press("down", "e", "?")
    person.open_task(other)
    person.open_task(task)
    assert person.typed == "one!?"
    hub.agent.release()
    assert hub.agent.turn(task, 3).text == "two\n\none!"
    person.press("enter")
    person.see("That message had already gone")
    assert hub.agent.turn(task, 4).text == "one!?"


def test_outside_text_is_never_markup_or_an_escape(hub, sit):
    evil = "[b]x[/] [/nope] [@click=app.quit]"
    hub.agent.script = lambda turn: (
        f"{evil} &#x202E; [file](file:///etc) [bank](https://evil.example)"
    )
    task = hub.spawn(evil)
    hub.ok("attr", evil, evil, task=task)
    hub.ok("ask", evil, "--option", evil, "--async", task=task)
    hub.agent.hold()
    hub.ok("send", task, "busy")
    hub.agent.turn(task, 2)
    hub.ok("send", task, "\x1b]2;owned\x07")
    person = sit(size=(200, 30))
    assert person.see(f"[1] {evil}").count(evil) >= 5
    person.open_task(task)
    screen = person.see("␛]2;owned␇", "[file](file:///etc)", "bank (evil.example)", f"─ {evil} ─")
    assert all(row.isprintable() for row in screen.splitlines())
