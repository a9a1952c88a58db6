"""Drives a hub that follows the stand-in GitHub: its webhooks and its scheduled reads."""

import hashlib
import hmac
import json

import httpx

from zero_hub.follows.poller import Poller
from zero_hub.testing import wait_for

SECRET = "a-webhook-secret"
REPOSITORY = {"full_name": "Acme/App", "html_url": "https://github.com/Acme/App"}


def deliver(url, payload, secret=SECRET, **headers):
    """Send a webhook as GitHub does, and give the status."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    signature = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    headers = {"x-hub-signature-256": signature, **headers} if secret else headers
    return httpx.post(url, content=body, headers=headers, verify=False).status_code


def stored_topic(hub):
    (topic,) = hub.inside(lambda services: list(services[Poller].topics.all()))
    return topic


def tick(hub, seconds=10):
    """Move the clock, and wait for the reads that fall due. Unlike `hub.poll`, they probe."""

    def busy(services):
        poller, now = services[Poller], hub.now()
        # The slow query goes on beside the reads, and may end in a hint.
        polling = poller.source("github").value._started
        asking = polling and not all(task.done() for task in list(polling._slow.values()))
        healths = [poller.health(topic.id) for topic in poller.topics.all()]
        due = (h.not_before if h.hinted else h.next_read for h in healths)
        return asking or any(h.reading for h in healths) or any(at <= now for at in due)

    hub.advance(seconds)
    wait_for(lambda: not hub.inside(busy), 120)
