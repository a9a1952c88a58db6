"""Pushes by real git, which the task's checkout tells from other people's."""

import math
import subprocess

import pytest

from tests.support import tools

AMEND = "git commit -q --amend -m Reworded --allow-empty && git push -qf"
REBASE = "git rebase -q ahead && git push -q --force-with-lease"
MERGE = "git merge -q --no-edit ahead && git push -q"
SET_UP = """
git init -q --bare ../remote.git && git init -q -b topic && git remote add origin ../remote.git
git commit -q --allow-empty -m Start && git checkout -q -b ahead
touch theirs && git add theirs && git commit -qm Theirs && git checkout -q topic
touch ours && git add ours && git commit -qm Ours && git push -qu origin topic
"""


@pytest.fixture
def shell(hub, pull):
    """Runs commands at the hub's time, and shows the stand-in what they pushed."""
    tools.program("git")
    who = {"NAME": "Alice", "EMAIL": "alice@example.com"}
    env = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
    env |= {"PATH": tools.SEARCHED, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": "/dev/null"}

    def run(commands):
        now = {"GIT_COMMITTER_DATE": f"@{math.floor(hub.now())} +0000"}
        script = f"({commands})\ngit -C ../remote.git rev-parse topic"
        head = subprocess.check_output(["sh", "-ec", script], cwd=hub.folder, env=env | now)
        pull.change(head=head.decode().strip())

    run(SET_UP)
    return run


@pytest.mark.parametrize("commands", [AMEND, REBASE, MERGE])
def test_the_tasks_quiet_rewriting_wakes_nobody(shell, pr, commands):
    assert pr.in_a_turn(commands, "", lambda: shell(commands)) == []
    assert "the task itself caused it" in pr.hub.ok("why", "e_1")


@pytest.mark.parametrize(
    "place",
    [
        "git clone -q -b topic ../remote.git ../other",
        "git worktree add -q -b other --track ../other origin/topic",
    ],
)
def test_the_persons_push_from_elsewhere_wakes_it_even_during_its_own(shell, pr, place):
    def meanwhile():
        shell(f"{place} && cd ../other && {AMEND} origin HEAD:topic")
        if "clone" in place:
            shell("git fetch -q && git reset -q --hard origin/topic")

    assert "pushed" in pr.in_a_turn("git push -q", "", meanwhile)[0]


def test_the_persons_push_from_the_tasks_folder_wakes_it(shell, pr):
    assert "pushed" in pr.in_a_turn("make test", "", lambda: shell(AMEND))[0]
    assert pr.in_a_turn("git push -q", "", lambda: None) == []
    pr.hub.advance(5)
    shell(AMEND)
    assert "pushed" in pr.one()


def test_a_checkouts_settings_run_no_program(shell, pr):
    sign = '{print} /^committer/ {print "gpgsig -----BEGIN PGP SIGNATURE-----"}'
    signed = f"git cat-file commit HEAD | awk '{sign}'"
    commands = f"git reset -q $({signed} | git hash-object -t commit -w --stdin) && git push -qf"
    program = pr.hub.folder / "program"
    program.write_text('#!/bin/sh\ntouch "$0.ran"\n')
    program.chmod(0o755)
    shell(f"git config log.showSignature true && git config gpg.program {program}")
    assert pr.in_a_turn("git push -qf", "", lambda: shell(commands)) == []
    assert not program.with_suffix(".ran").exists()


def test_a_merge_of_the_current_branch_is_the_tasks_if_that_was_this_one(shell, follow, pull):
    other = follow(pull.repo.world.pull())
    assert "merged" in other.in_a_turn("gh pr merge -s", "", lambda: other.item.merge("alice"))[0]
    assert follow(pull).in_a_turn("gh pr merge -s", "", lambda: pull.merge("alice")) == []


@pytest.fixture
def blind(hub, monkeypatch):
    monkeypatch.setattr(hub.agent, "reports_calls", False)


@pytest.mark.parametrize("answer", ["Done", ""])
def test_a_push_in_a_turn_whose_calls_are_unseen(blind, shell, hub, pr, answer):
    def work(turn):
        hub.advance(5)
        shell(AMEND)
        hub.advance(5)
        return answer

    idle, hub.agent.script = hub.agent.script, work
    hub.ok("send", pr.task, "Go")
    assert pr.wake_ups() == ["Go"]
    hub.agent.script = idle
    assert pr.news() == []
    hub.advance(5)
    shell(AMEND)
    assert "pushed" in pr.one()
