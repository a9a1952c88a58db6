"""Webhooks, rate limits, and where a token may go."""

import httpx

from tests.forges.adapters.interface import COLLEAGUE
from tests.forges.conftest import Listener, eventually
from tests.support.github_standin import FullStandIn
from tests.support.ports import listens, reserved_port
from zero_hub.testing import wait_for

SECRET = "a-webhook-secret"


def trouble(hub):
    return hub.data("following")["follows"][0]["trouble"]


def test_a_webhook_is_a_hint_to_read_at_once(hub, forge, pull):
    port = reserved_port()
    hub.ok("auth", f"{forge.name}-webhook", stdin=SECRET)
    hub.configure(**{forge.name: {"poll_seconds": 86400, "webhook": {"port": port}}})
    hub.restart()
    wait_for(lambda: listens(port))
    url = f"http://127.0.0.1:{port}/"
    assert httpx.post(url, json={}, verify=False).status_code == 401
    agent = Listener(hub, hub.spawn("Look", "--follow", pull.url))
    pull.comment_with_webhook("From the forge", url, SECRET)
    assert "Only in the delivery" not in agent.hears("From the forge", step=0)


def test_a_rate_limit_is_shown_and_waited_out(hub, forge, agent, pull):
    forge.answer_once(429, {"retry-after": "3000"})
    eventually(hub, lambda: "rate limit" in trouble(hub))
    asked = len(forge.requests)
    pull.comment(COLLEAGUE, "Kept")
    hub.advance(600)
    hub.poll()
    assert "rate limit" in hub.fails("follow", forge.issue().url, task=agent.task)
    assert len(forge.requests) == asked
    hub.advance(2400)
    agent.hears("Kept")
    assert trouble(hub) == ""


def test_the_token_goes_only_to_the_listed_host(hub, forge, agent, pull):
    assert all(forge.token in str(request.headers) for request in forge.requests)
    with FullStandIn() as other:
        unlisted = pull.url.replace(forge.host, other.url.removeprefix("http://"))
        assert ".hosts" in hub.fails("follow", unlisted, task=agent.task)
        assert other.requests == []
        forge.answer_once(302, {"location": f"{other.url}/user"})
        pull.comment(COLLEAGUE, f"I pasted {forge.token}")
        agent.hears("I pasted [token]")
        assert forge.token not in str(other.requests)
