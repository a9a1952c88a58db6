"""A restart keeps nobody waiting for long, and never leaves the person without a hub."""

import sys

import pytest

from zero_hub.api.agents import FolderPrograms
from zero_hub.daemon import version_check
from zero_hub.lifecycle import Lifecycle
from zero_hub.testing import wait_for


def gone(hub):
    return not (hub.home / "run/hub.sock").exists()


def test_others_go_on_while_a_turn_waits_for_the_person_and_the_wait_ends(hub):
    hub.agent.hold()
    asker = hub.ok("spawn", "Ask")
    hub.agent.turn(asker, 1)
    asking = hub.begin("ask", "Which?", task=asker)
    card = hub.next_ask()["id"]
    hub.ok("hub", "restart")
    other = hub.ok("spawn", "Other")
    hub.agent.turn(other, 1)
    hub.ok("interrupt", other)
    wait_for(lambda: hub.data("hub", "status")["restartWaitsFor"] == [asker])
    assert f"({asker}). Others go on." in hub.ok("hub", "status")
    hub.advance(61)
    wait_for(lambda: gone(hub))
    hub.restart()
    assert "a repeat" in hub.agent.turn(asker, 2).text
    hub.ok("answer", card, "The blue one")
    hub.agent.release()
    assert asking.result(30).stdout == "The blue one\n"


def test_a_long_turn_holds_others_back_briefly_which_shows_and_is_never_cut(hub):
    hub.agent.hold()
    slow = hub.ok("spawn", "Slow")
    hub.agent.turn(slow, 1)
    hub.ok("hub", "restart")
    other = hub.ok("spawn", "Other")
    wait_for(lambda: "waits for the hub to restart" in hub.row(other)["detail"])
    assert hub.agent.turns(other) == []
    hub.advance(31)
    hub.agent.turn(other, 1)
    assert "restart" not in hub.row(other)["detail"]
    hub.advance(270)  # it tries again, or a busy hub would never find a quiet moment
    wait_for(lambda: hub.inside(lambda services: services[Lifecycle].draining))
    assert hub.data("hub", "status")["restartWaitsFor"] == sorted([slow, other])
    hub.agent.release()
    wait_for(lambda: gone(hub))


@pytest.mark.slow
def test_it_stays_until_a_successor_can_start(daemon):
    daemon.add_agent("echo", "cat")
    task = daemon.ok("spawn", "First")
    config = daemon.home / "config.yaml"
    config.write_text("waek: {settle_seconds: 1}\n")
    assert "once its settings are fixed" in daemon.ok("hub", "restart")
    assert "`waek`" in wait_for(lambda: daemon.data("hub", "status")["restartProblem"])
    daemon.ok("send", task, "Still served")
    daemon.ok("wait", task)
    assert "Still served" in daemon.ok("result", task)
    assert "could not start" in daemon.zero("doctor").stdout
    (daemon.folder / "extra.py").write_text("")
    assert "could not start" in daemon.ok("plugin", "install", "extra.py")
    assert daemon.ok("hub", "logs").count("started,") == 1
    daemon.configure()
    wait_for(lambda: daemon.ok("hub", "logs").count("started,") == 2)


def test_it_stays_when_the_new_installation_is_broken(hub):
    hub.inside(lambda services: services[Lifecycle].request_restart("/nowhere/python"))
    assert "/nowhere/python" in wait_for(lambda: hub.data("hub", "status")["restartProblem"])
    hub.spawn()


def test_a_section_of_a_plugin_that_is_not_installed_is_a_warning(hub):
    hub.configure(jenkins={"url": "x"})
    hub.restart()
    assert "`jenkins`: no installed plugin has this section" in hub.zero("hub", "start").stderr
    findings = hub.zero("doctor", "--json").envelope["data"]["findings"]
    assert [each["level"] for each in findings if "jenkins" in each["text"]] == ["note"]
    hub.ok("config", "set", "wake.settle_seconds", "1")
    assert "no such setting" in hub.fails("config", "set", "bamboo.url", "x")


def test_a_task_that_waits_for_a_folders_trust_holds_up_no_restart(hub):
    hub.agent.folder_programs = lambda *_: FolderPrograms(("plugin.js",), unavoidable=True)
    task = hub.ok("spawn", "Go")
    card = hub.next_ask()["id"]
    hub.ok("hub", "restart")
    wait_for(lambda: hub.data("hub", "status")["restartWaitsFor"] == [task])
    hub.advance(61)
    wait_for(lambda: gone(hub))
    hub.restart()
    hub.ok("answer", card, "--yes")
    assert hub.agent.turn(task, 1).launch.trusted


def test_a_command_whose_module_moved_in_an_upgrade_says_so(hub, monkeypatch):
    hub.agent.hold()
    task = hub.ok("spawn", "A long turn")
    hub.agent.turn(task, 1)
    monkeypatch.setitem(sys.modules, "zero_hub.commands.profiles.views", None)
    assert "This is a bug" in hub.zero("agent", "list").stderr
    monkeypatch.setattr(version_check, "_AT_START", None)
    assert "was upgraded" in hub.fails("agent", "list")
