"""A task's own doing, with what git and the real `glab` print."""

import re
import shlex

import pytest

from tests.forges.conftest import Listener, eventually
from tests.plugins.gitlab.conftest import Follower
from tests.support.forge import started
from tests.support.git import commit, git
from tests.support.gitlab.glab import RealGlab
from zero_hub.api import ToolCall


@pytest.fixture
def agent(hub, clone):
    clone.git(hub.folder, "switch", "-c", "fix")
    commit(hub.folder, "cache.py")
    return Listener(hub, hub.spawn())


def runs(agent, command, run):
    def call():
        ran = run(agent.hub.folder, *shlex.split(command)[1:])
        assert ran.returncode == 0, ran.stderr
        return command, ran.stdout + ran.stderr

    agent.call(call)


def own_topics(hub):
    return [row["topic"] for row in hub.data("following")["follows"] if row["own"]]


def test_a_push_option_opens_it_and_a_later_push_wakes_nobody(hub, clone, project, agent):
    runs(agent, "git push -u origin HEAD -o merge_request.create", clone.run)
    assert eventually(hub, lambda: own_topics(hub)) == ["gitlab.com/acme/tools/app!1"]
    commit(hub.folder, "more.py")
    runs(agent, "git push", clone.run)
    assert "Pushed" not in agent.hears_up_to_now(project.merge_requests[0])


def test_one_that_a_person_opens_from_the_link_of_a_push_is_the_tasks(hub, clone, project, agent):
    runs(agent, "git push -u origin HEAD", clone.run)
    project.merge_request(branch="fix")
    assert eventually(hub, lambda: own_topics(hub)) == ["gitlab.com/acme/tools/app!1"]


@pytest.mark.slow
def test_nothing_that_it_does_with_glab_wakes_it(hub, lab, clone, project, agent, tmp_path):
    glab = RealGlab(lab, tmp_path / "glab")
    clone.git(hub.folder, "push", "-u", "origin", "HEAD")
    runs(agent, "glab mr create -t Cache -d Why -b trunk --draft --yes", glab)
    eventually(hub, lambda: own_topics(hub))
    (mr,) = project.merge_requests
    thread = mr.start_thread("bob", "Why?")
    agent.hears("Why?")
    for command in (
        "glab mr note 1 -m 'By the task'",
        f"glab mr note 1 --resolve {thread.id}",
        "glab mr update 1 --ready",
        "glab mr update 1 --label cache",
        "glab mr close 1",
        "glab mr reopen 1",
    ):
        runs(agent, command, glab)
        hub.poll()
    assert (thread.resolved_by, mr.draft, mr.labels) == ("alice", False, ["cache"])
    told = agent.hears_up_to_now(mr)
    assert not re.search("By the task|was resolved|ready for|edited|Labels|closed|reopened", told)
    runs(agent, "glab mr merge 1 --yes", glab)
    eventually(hub, lambda: not own_topics(hub))
    hub.ok("wait", agent.task)
    assert "was merged" not in hub.agent.turns(agent.task)[-1].text


def test_marking_it_ready_is_no_edit_of_its_title(hub, mr):
    mr.set_draft(True)
    agent = Follower(hub, mr.url)
    mr.set_draft(False)
    assert "edited" not in agent.hears("Marked as ready")


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Bash", "curl -d 'body=By the task' https://gitlab.com/api/v4/projects/1/issues/1/notes"),
        ("Bash", "glab api projects/1/merge_requests/1/notes -f body='By the task'"),
        ("mcp__gitlab__create_merge_request_note", '{"body": "By the task"}'),
    ],
)
def test_its_comment_by_the_api_or_an_mcp_tool(hub, mr, tool, given):
    def post(turn):
        hub.agent.script = idle
        turn.host.report(ToolCall("1", tool, ""))
        turn.host.report(ToolCall("1", tool, given, f'{{"id": {mr.comment("alice", words).id}}}'))
        return "ok"

    agent, words = Follower(hub, mr.url), "By the task"
    idle, hub.agent.script = hub.agent.script, post
    hub.ok("send", agent.task, "Go")
    hub.ok("wait", agent.task)
    assert words not in agent.hears_up_to_now(mr)


def test_a_forks_merge_request_is_taken_over_and_pushed_to(hub, clone, project):
    fork, bare = project.fork("bob"), clone.root / "bob/app.git"
    git(clone.seed, "clone", "--bare", clone.bare, bare)
    fork.serve_from(bare)
    mr = project.merge_request(author="bob", branch="theirs", source=fork)
    mr.allow_collaboration = True
    _, folder, _ = started(hub, "--pr", "!1")
    commit(folder, "more.py")
    clone.git(folder, "push")
    assert mr.head == git(folder, "rev-parse", "HEAD")
