import json
import socket
from urllib.parse import urlencode

import httpx
import pytest

from tests.support.github import REPOSITORY, SECRET, deliver
from tests.support.ports import listens, reserved_port
from zero_github.webhook.deliveries import GitHubWebhooks
from zero_hub.api import WebhookRequest
from zero_hub.api.forges.driver.webhooks import LARGEST_DELIVERY, hinted_names
from zero_hub.testing import wait_for


@pytest.fixture
def url(hub):
    hub.configure(github={"poll_seconds": 86400})
    hub.ok("auth", "github-webhook", stdin=SECRET)
    with hub.popen("webhook", "serve", "--port", 0, "--host", "hooks.example") as serving:
        try:
            url = serving.stdout.readline().split()[-1]
            yield url
        finally:
            serving.terminate()
    wait_for(lambda: not listens(httpx.URL(url).port))


def test_a_delivery_has_the_topic_read_at_once(url, hub, pr, pull):
    pull.comment("bob", "From GitHub")
    said = {"repository": REPOSITORY, "issue": {"number": 1}, "comment": {"body": "From the hook"}}
    assert deliver(url, said, host="hooks.example") == 202
    text = hub.agent.turn(pr.task, 2).text
    assert "From GitHub" in text
    assert "From the hook" not in text

    pull.status("deploy", "failure")
    form = urlencode({"payload": json.dumps({"repository": REPOSITORY, "sha": pull.head})})
    assert deliver(url, form.encode()) == 202
    assert "deploy failed" in hub.agent.turn(pr.task, 3).text


def test_what_is_refused(url, hub, pr, github):
    github.requests.clear()
    said = {"repository": REPOSITORY, "pull_request": {"number": 1}}
    assert deliver(url, said, "another-secret") == deliver(url, said, "") == 401
    assert deliver(url, said, host="evil.example") == 403
    assert deliver(url, said, origin="https://evil.example") == 403
    assert deliver(url, b"x" * (LARGEST_DELIVERY + 1)) == 413
    assert deliver(url, b"[not json") == 400
    assert httpx.get(url, verify=False).status_code == 405
    port = httpx.URL(url).port
    with socket.create_connection(("127.0.0.1", port)) as garbage:
        garbage.sendall(b"\x00\xff\r\n\r\n")
        assert garbage.recv(100).startswith(b"HTTP/1.1 400")
    assert deliver(url, {"zen": "A ping"}) == 202
    assert "Cannot listen" in hub.fails("webhook", "serve", "--port", port)
    assert github.requests == []


def test_it_needs_a_secret_and_the_person(hub):
    assert "zero auth github-webhook" in hub.fails("webhook", "serve", "--port", 0)
    assert hub.zero("webhook", "serve", "--json", task=hub.spawn()).code == 3


def test_the_setting_listens_from_the_hubs_start(start_hub):
    port = reserved_port()
    hub = start_hub(env={"GITHUB_WEBHOOK_SECRET": SECRET}, github={"webhook": {"port": port}})
    wait_for(lambda: listens(port))
    assert deliver(f"http://127.0.0.1:{port}/", {}) == 202
    hub.stop()
    wait_for(lambda: not listens(port))


def test_a_topic_that_only_another_hub_follows_is_hinted_at():
    said = {"repository": REPOSITORY, "check_run": {"pull_requests": [{"number": 7}]}}
    hint = GitHubWebhooks().webhook_hint(json.dumps(said).encode())
    assert hinted_names(hint) == {"github.com/acme/app#7", "github.com/acme/app"}


def test_the_signature_in_githubs_documentation():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    request = WebhookRequest("/", {"signature": signature}, b"Hello, World!")
    assert request.is_signed("signature", "It's a Secret to Everybody")
