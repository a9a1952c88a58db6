"""From a card to the phone's service, and from a tap to the agent, with the real ntfy on loopback.

Needs `make tools`.
"""

import json
import time
import urllib.request
from contextlib import closing

from benchmarks.harness import report, report_delays, scratch_hub
from tests.support.ntfy import NtfyServer

ROUNDS = 40
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def run() -> None:
    with scratch_hub() as hub, closing(NtfyServer(hub.root / "ntfy")) as server:
        hub.configure(desktop={"enabled": False})
        topic = hub.data("phone", "ntfy", "--url", server.url)["topic"]
        server.message(topic, "cards will come here")
        out, back, direct = [], [], []
        with _DIRECT.open(f"{server.url}/{topic}/json", timeout=30) as stream:
            events = map(json.loads, stream)
            for number in range(ROUNDS):
                began = time.perf_counter()
                asking = hub.begin("ask", f"Round {number}?", "--option", "A", "--option", "B")
                card = next(event for event in events if event.get("actions"))
                out.append((tapped := time.perf_counter()) - began)
                server.tap(card, "B")
                assert asking.result(30).stdout == "B\n"
                back.append(time.perf_counter() - tapped)
                next(event for event in events if event.get("title") == "Answered: B")
                began = time.perf_counter()
                _DIRECT.open(f"{server.url}/{topic}", b"direct").close()
                next(event for event in events if event.get("message") == "direct")
                direct.append(time.perf_counter() - began)
        report_delays("`zero ask` to a subscriber of the topic", out, 1000)
        report_delays("A tap to the blocked `zero ask`'s answer", back, 1000)
        report("A post straight to ntfy", f"median {sorted(direct)[ROUNDS // 2] * 1000:.1f} ms")
