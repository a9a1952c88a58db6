import graphql
import msgspec

from tests.support.github import tick
from tests.support.github_standin.graphql_api import points
from zero_github.client import graphql as queries
from zero_github.client.rate_limits import MANY_TOPICS
from zero_github.cursor import load
from zero_hub.follows.poller import Poller


def busy(pull):
    pull.comment("preview[bot]", "A preview")
    pull.review("bob", "No", state="CHANGES_REQUESTED", comments=[("a.py", 3, "Why?")])
    pull.reply("alice", pull.inline[0], "Because")
    pull.comment_on("bob", "b.py", 9, "Old").outdated = True
    pull.comment_on("bob", "c.py", 1, "Done with").resolved_by = "bob"
    pull.check("tests", "success")
    pull.status("deploy", "success")
    return pull


def known(hub, pull):
    """What the hub knows of it, without the bookkeeping of how it was read."""
    topic = f"github.com/{pull.repo.name}#{pull.number}"
    cursor = load(hub.inside(lambda services: services[Poller].topics[topic].cursor))
    cursor.checks = msgspec.structs.replace(cursor.checks, pages={}, flows=[])
    return msgspec.structs.replace(cursor, etag="", probe="", pages={}, preloaded=False)


def follow_many(hub, github, *pulls):
    task = hub.spawn()
    hub.ok("follow", *(github.pull("acme/other").url for _ in range(MANY_TOPICS)), task=task)
    github.requests.clear()
    links = [pull.url for pull in (*pulls, *(github.pull() for _ in range(20)))]
    hub.ok("follow", *links, task=task)
    hub.ok("wait", task)
    return task, "".join(turn.text for turn in hub.agent.turns(task))


def rest_paths(github):
    return [r.path for r in github.requests if r.path not in ("/graphql", "/user")]


def test_many_follows_start_without_rest_and_know_the_same(with_graphql, hub, github):
    pull, first = busy(github.pull()), hub.spawn()
    hub.ok("follow", pull.url, task=first)
    by_rest = known(hub, pull)
    hub.ok("unfollow", pull.url, task=first)

    task, printed = follow_many(hub, github, pull)
    assert rest_paths(github) == []
    assert sum(request.cost for request in github.requests) <= 21
    assert known(hub, pull) == by_rest
    assert all(words in printed for words in ("Why?", "a.py:3", "Because", "outdated"))
    assert "Done with" not in printed

    tick(hub, 30)
    assert not [path for path in rest_paths(github) if path.startswith("/repos/acme/app/")]
    hub.ok("wait", task)
    pull.comment("bob", "Something new")
    tick(hub, 30)
    hub.ok("wait", task)
    told = hub.agent.turns(task)[-1].text
    assert "Something new" in told
    assert "Why?" not in told
    assert "checks" not in told


def test_what_the_query_cannot_give_whole_is_read_by_rest(with_graphql, hub, github):
    red, long, issue = github.pull(), github.pull(), github.issue()
    red.check("tests", "failure", log="FAILED test_total")
    long.review("bob", "", comments=[("a.py", n, f"Point {n}.") for n in range(1, 13)])
    _, printed = follow_many(hub, github, red, long, issue)
    assert "FAILED test_total" in printed
    assert len(known(hub, long).inline) == len(known(hub, long).threads) == 12
    assert known(hub, issue).item.url == issue.url


def test_a_glance_finds_a_change_among_the_quiet(with_graphql, hub, github):
    pull = github.pull()
    task, _ = follow_many(hub, github, pull)
    for seconds in (130, 10, 1000):
        tick(hub, seconds)
    tick(hub, 150 - hub.now() % 150)  # a slow round, so that the next is none
    github.requests.clear()
    pull.check("tests", "failure")
    tick(hub, 30)
    assert github.requests[0].sent["query"] == queries.GLANCE
    hub.ok("wait", task)
    assert "tests failed" in hub.agent.turns(task)[-1].text


def test_points_are_counted_as_in_the_example_of_githubs_docs():
    inner = "repositories(first: 100) { nodes { issues(first: 50) { nodes { ...Labels } } } }"
    query = f"{{ viewer {{ {inner} }} }} fragment Labels on Issue {{ labels(first: 60) {{ x }} }}"
    assert points(graphql.parse(query)) == 51
    assert points(graphql.parse(queries.PROBE), queries.PROBE_SIZE) == 1
    assert points(graphql.parse(queries.GLANCE), 100) == 1
