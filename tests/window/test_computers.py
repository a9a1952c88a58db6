import pytest

from tests.support.computers import pair
from zero_hub.testing import wait_for


@pytest.fixture
def desk(hub, start_hub):
    far = start_hub()
    far.url, far.token = pair(hub, far)
    return far


def test_it_shows_the_asks_on_each_computer_and_switches(hub, desk, sit):
    hub.ok("ask", "Here?", "--async")
    there = desk.ok("approve", "Deploy there?", "--async")
    desk.ok("ask", "And this?", "--async")
    person = sit()
    person.see("Here?", "▪ desk 2")
    person.press("ctrl+o")
    person.see("Switch computer", "2 asks", "1 ask")
    person.press("enter")
    assert "Here?" not in person.see("Deploy there?", "● desk", "▪ local 1")
    person.click("▪ local")
    person.see("Here?", "▪ desk 2")
    person.click("▪ desk")
    person.see("Deploy there?")
    person.answer("y")
    person.lose_sight_of("Deploy there?")
    assert desk.zero("wait", there).code == 0


def test_a_computer_that_is_off_says_so_and_comes_back(hub, desk, sit):
    desk.ok("ask", "Still there?", "--async")
    desk.stop()
    person = sit()
    person.press("ctrl+o")
    person.see("cannot be used")
    person.press("enter")
    person.see("Cannot reach desk", "Go to another computer")
    desk.start()
    person.see("Still there?")


def test_a_new_task_starts_in_a_folder_picked_among_the_roots(hub, desk, sit):
    (desk.folder / "app").mkdir()
    env = {"ZERO_WS_URL": desk.url, "ZERO_TOKEN": desk.token}
    person = sit(computer=desk.url, env=env, size=(200, 40))
    person.press("ctrl+n")
    person.see("opens no folder to others")
    person.press("escape")
    desk.ok("workspaces", "add")
    person.press("ctrl+n")
    assert "Use this folder" not in person.see(f"{desk.folder.name}/")
    person.press(*"/usr", "enter")
    person.see("outside the folders")
    person.press("ctrl+u", "enter")
    person.see("Use this folder", "app/")
    person.press("down", "enter")
    person.lose_sight_of("Use this folder")
    person.press("enter")
    person.see("app/")
    person.press(*"app", "enter")
    person.lose_sight_of("app/")
    person.press("enter")
    person.see("builder")
    person.press("enter")
    person.until(lambda: person.window.task_page.shown)
    [task] = wait_for(lambda: desk.data("tasks")["tasks"])
    assert task["folder"] == str(desk.folder / "app")
    assert not hub.data("tasks")["tasks"]


def test_with_no_pairing_the_key_says_how_to_make_one(sit):
    person = sit()
    person.press("ctrl+o")
    person.see("zero computer add")
