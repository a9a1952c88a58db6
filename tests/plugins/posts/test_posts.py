import socket
import sqlite3
from contextlib import closing

import httpx
import pytest

from tests.support.github import deliver
from tests.support.ports import listens, reserved_port
from zero_hub.follows.poller import Poller
from zero_hub.testing import wait_for
from zero_posts.events import post_event
from zero_posts.receiver import LARGEST_POST

SECRET = "a-secret-for-posts"


@pytest.fixture
def port():
    return reserved_port()


@pytest.fixture
def hub(start_hub, port):
    return start_hub(env={"POSTS_SECRET": SECRET}, posts={"port": port})


@pytest.fixture
def task(hub, port):
    task = hub.spawn("Watch", "--follow", "post:Alerts")
    wait_for(lambda: listens(port))
    return task


@pytest.fixture
def post(port):
    def send(body, name="alerts", token=SECRET, **headers):
        headers["authorization"] = f"Bearer {token}"
        url = f"http://127.0.0.1:{port}/{name}"
        return httpx.post(url, content=body, headers=headers, verify=False).status_code

    return send


def told(hub, task):
    hub.news(task)
    return "".join(turn.text for turn in hub.agent.turns(task))


def test_a_post_with_a_token_or_a_signature_arrives_once(hub, task, post, port):
    for _ in range(2):
        assert post("Disk full", **{"idempotency-key": "1"}) == 202
        assert deliver(f"http://127.0.0.1:{port}/alerts", b"Queue stuck", SECRET) == 202
    text = told(hub, task)
    assert text.count("> Disk full") == text.count("> Queue stuck") == 1


def test_what_was_acknowledged_outlives_the_hub(hub, task, post):
    hub.inside(lambda s: setattr(s[Poller].health("post:alerts"), "not_before", hub.now() + 999))
    assert post("Disk full") == 202
    assert len(hub.agent.turns(task)) == 1
    hub.restart()
    assert "Disk full" in hub.agent.turn(task, 2).text


def test_what_cannot_be_stored_is_not_acknowledged(hub, task, post, caplog):
    (path,) = (
        p
        for p in hub.home.rglob("*")
        if "posts" in str(p.relative_to(hub.home)) and p.suffix in (".db", ".sqlite", ".sqlite3")
    )
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TRIGGER t BEFORE INSERT ON posts BEGIN SELECT raise(FAIL, 'full'); END")
    assert post("Disk full") == 500
    caplog.clear()


def test_what_is_refused(hub, task, post, port):
    assert post("x", token="wrong") == deliver(f"http://127.0.0.1:{port}/alerts", b"x") == 401
    assert (post("x", "other"), post(" "), post("x" * (LARGEST_POST + 1))) == (404, 400, 413)
    assert hub.news(task) == []
    hub.ok("unfollow", "post:alerts", "--session", task)
    wait_for(lambda: not listens(port))


def test_it_is_off_until_it_has_a_free_port_and_a_secret(start_hub):
    hub = start_hub()
    follow = "follow", "post:alerts", "--session", hub.spawn()
    assert "Set `posts.port`" in hub.fails(*follow)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        hub.configure(posts={"port": taken.getsockname()[1]})
        assert "zero auth posts" in hub.fails(*follow)
        hub.ok("auth", "posts", stdin=SECRET)
        assert "Cannot listen" in hub.fails(*follow)


def test_json_may_name_its_item_and_anything_else_is_text():
    firing = post_event("post:a", "1", '{"item": 7, "title": "Disk full"}')
    over = post_event("post:a", "2", '{"item": "7", "resolved": true}')
    assert (firing.text, firing.item.matches, over.item.matches) == ("Disk full", True, False)
    assert firing.item.id == over.item.id
    for body in ("[1]", '{"item": {}}', "{broken", "plain"):
        assert (event := post_event("post:a", "3", body)).item is None
        assert event.body == body
