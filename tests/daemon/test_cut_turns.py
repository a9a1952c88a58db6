"""What an agent did in a turn that was cut is neither lost nor done twice."""

import pytest

from tests.support.forge import LocalForge
from tests.support.git import commit
from tests.support.github_standin import FullStandIn
from tests.support.steps import Hold
from zero_hub.api import ToolCall
from zero_hub.testing import wait_for


@pytest.fixture
def github():
    with FullStandIn() as standin:
        yield standin


def test_a_pull_request_that_was_opened_while_the_hub_was_down_is_followed(daemon, model, github):
    daemon.env |= github.env
    daemon.configure(github={**github.settings, "poll_seconds": 0.2})
    model.install(daemon, "claude")
    forge = LocalForge(daemon, host="github.com")
    model.script(thinking := Hold())
    daemon.ok("spawn", "Open a pull request")
    thinking.wait()
    daemon.kill()
    commit(daemon.folder, "fix.py")  # as its agent would, which outlives the hub
    forge.git(daemon.folder, "push", "origin", "HEAD:fix")
    github.pull(branch="fix").comment("bob", "Quick off the mark.")
    daemon.ok("hub", "start")
    model.heard("Quick off the mark.")
    assert [row["own"] for row in daemon.data("following")["follows"]] == [True]


def test_a_pull_request_that_a_cut_call_opened_is_followed(start_hub, github):
    hub = start_hub(env=github.env, github=github.settings)
    forge = LocalForge(hub, host="github.com")
    hub.advance(-60)  # so the push comes a minute into the call
    hub.agent.hold()
    task = hub.ok("spawn", "Open a pull request")
    hub.agent.turn(task, 1).host.report(ToolCall("1", "Bash", "make test && git push && ./open"))
    wait_for(lambda: "make test" in hub.ok("--json", "read", task))
    hub.advance(60)
    commit(hub.folder, "fix.py")
    forge.git(hub.folder, "push", "origin", "HEAD:fix")
    github.pull(branch="fix")
    hub.restart()
    assert wait_for(lambda: hub.data("following")["follows"])[0]["own"]


def test_a_repeated_turn_posts_only_the_replies_that_are_missing(start_hub, github):
    hub, pull = start_hub(env=github.env, github=github.settings), github.pull()
    made, answer_lost, never_made = (pull.link(pull.comment("bob", why)) for why in "ABC")
    hub.agent.hold()
    task = hub.ok("spawn", "Look after it", "--follow", pull.url)
    hub.agent.turn(task, 1)
    hub.ok("reply", made, "Done.", task=task)
    github.fail("/comments$", times=2)
    hub.fails("reply", answer_lost, "Done.", task=task)
    pull.comment("alice", "Done.")
    hub.fails("reply", never_made, "Done.", task=task)

    hub.restart()
    assert "This is a repeat" in hub.agent.turn(task, 2).text
    printed = [hub.ok("reply", to, "Done.", task=task) for to in (made, answer_lost, never_made)]
    assert ["not posted again" in each for each in printed] == [True, True, False]
    assert [each.author for each in pull.comments].count("alice") == 3
    hub.agent.release()
    hub.news(task)
    assert "alice commented" not in str([turn.text for turn in hub.agent.turns(task)])
