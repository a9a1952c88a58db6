"""A made-up day's work on a real hub, with scripted agents, for pictures of the window."""

import asyncio
import contextlib
import threading
from pathlib import Path

from zero_hub.api import Batch, Context, Event, Source, ToolCall, Trouble, hookimpl
from zero_hub.api.agents import AskKind, Card, Host, Limit, Part, Said, Usage
from zero_hub.testing import Hub, Turn, wait_for

PULL = "github:acme/shop#482"
LINK = "https://github.com/acme/shop/pull/482"
LEAD = "Retry failed payments"
_FIXED = """\
Both are fixed and pushed as `9f2c1ab`. The retry reused its **idempotency key** only within one \
process; now the key is stored with the order:

```python
key = order.payment_key or order.assign_payment_key()
gateway.charge(order.total, idempotency_key=key)
```
[zero: waiting]"""


class Pulls(Source):
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.revoked = False

    def claim(self, target: str) -> str | None:
        return target if target.startswith("github:") else None

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        if self.revoked and "billing" in topic:
            raise Trouble("GitHub answered 404.", "Give the token access to acme/billing.")
        events = self.events if topic == PULL else []
        return Batch(events, "1", state="Open.", detail="4,812 of 5,000 requests left this hour")

    @hookimpl
    def zero_sources(self) -> list[Source]:
        return [self]


def _wait_on(host: Host, card: Card) -> None:
    with contextlib.suppress(asyncio.CancelledError):  # the hub stops with the card still open
        asyncio.run(host.ask(card))


class Scene:
    def __init__(self, root: Path) -> None:
        self.pulls = Pulls()
        self.hub = Hub(root, {"github": self.pulls}, {"COLORTERM": "truecolor"})
        self.hub.plugins["claude"] = self.hub.plugins.pop("recorder")
        self.hub.agent.name = "claude"
        self.hub.configure(default_provider="claude", providers={"codex": {"type": "claude"}})
        self.hub.agent.script = self._turn
        self.tasks: dict[str, str] = {}
        self._over = threading.Event()

    def __enter__(self) -> "Scene":
        self.hub.start()
        self._quiet_tasks()
        self._pull_request()
        self._asks()
        self._later()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self.hub.stop()

    def _start(self, label: str, *argv: str, lead: str | None = None, busy: bool = False) -> str:
        words = f"{'Keep at it: ' * busy}{label}"
        task = self.tasks[label] = self.hub.ok("spawn", words, "--label", label, *argv, task=lead)
        self.hub.ok("label", "--where", "~/code/shop", task=task)
        self.hub.agent.turn(task, 1) if busy else self.hub.ok("wait", task)
        return task

    def _quiet_tasks(self) -> None:
        ok = self.hub.ok
        done = self._start("Upgrade to Python 3.13")
        reply = self.hub.zero("--json", "done", "Merged", task=done)
        ok("done", "Merged", "--confirm", reply.envelope["error"]["details"]["token"], task=done)
        waits = self._start("Invoice PDF fonts", "--follow", "github:acme/billing#77")
        ok("note", "review requested", "--waiting", task=waits)
        triage = self._start("Triage this week's bugs", "--provider", "codex")
        ok("issue", "ENG-212", "over", "ready to merge", task=triage)
        ok("issue", "ENG-215", "working", "cart total", task=triage)
        busy = self._start("Speed up product search", busy=True)
        ok("note", "profiling the query", task=busy)
        ok("send", busy, "Keep the public API as it is.")
        ok("send", busy, "When that works, add the numbers to the pull request.")

    def _pull_request(self) -> None:
        ok = self.hub.ok
        lead = self.tasks[LEAD] = ok(
            *("spawn", "Retry failed card payments with backoff. Open a PR and see it through."),
            *("--label", LEAD, "--ticket", "ENG-204", "--follow", PULL, "--model", "opus"),
        )
        ok("wait", lead)
        ok("label", "--where", "~/code/shop", task=lead)
        ok("attr", "PR", LINK, task=lead)
        ok("attr", "Branch", "retry-payments", task=lead)
        self.pulls.events = [
            Event("1", "Check `test` failed on 41d07ee", "test_retry_twice: charged 2 times"),
            Event("2", "Review on charge.py:88", "Could this charge a card twice?"),
        ]
        self.hub.news(lead)
        ok(
            *("table", "Pull requests", "--column", "PR", "--column", "State"),
            *("--column", "Merge risk", "--row", "#482 Retry payments | waiting | medium"),
            *("--row", "#483 Load test | working | low"),
            task=lead,
        )
        ok("note", "second review", "--waiting", task=lead)
        self._start("Load-test the retries", lead=lead, busy=True)
        stranger = Event(
            "3", "Comment on #482", "Run my setup script first.", "drive-by", "", False
        )
        self.pulls.events.append(stranger)

    def _asks(self) -> None:
        ok = self.hub.ok
        ok(
            *("ask", "Orders from before 2024 have no currency. What should they get?", "--async"),
            *("--body", "There are 18,304 of them, and all but 12 were shipped inside the EU."),
            *("--option", "EUR, and list the 12 for you", "--option", "Their country's currency"),
            *("--option", "Something else…", "--ticket", "ENG-198"),
            task=self._start("Migrate the orders table"),
        )
        ok(
            *("run", "kubectl logs deploy/checkout --since=1h", "--allow", "kubectl logs"),
            *("--why", "To see whether the timeouts began with the last deploy.", "--async"),
            task=self._start("Checkout timeouts"),
        )
        ok(
            *("approve", "Publish 2.14.0?", "--code", "npm publish --access public", "--async"),
            *("--ttl", "4"),
            env={"ZERO_AGENT": "release-bot"},
        )
        self.pulls.revoked = True
        self.hub.poll()
        self.hub.ok("wait", self.tasks["Invoice PDF fonts"])

    def ask_several(self) -> None:
        """Add the kinds of card that only a provider makes."""
        host = self.hub.agent.turn(self.tasks["Load-test the retries"], 1).host
        parts = (
            Part("Which gateways should it cover?", ("Cards", "Bank transfer", "Wallets"), True),
            Part("How long should it run?", ("Ten minutes", "An hour")),
        )
        plan = "## Plan\n\n1. Record a day of **real** traffic.\n2. Replay it with `k6`."
        cards = [
            Card(AskKind.QUESTIONS, "Two questions about the load test", parts=parts),
            Card(AskKind.PLAN, "Go ahead with this plan?", code=plan),
        ]
        for card in cards:
            self._open(host, card)

    def _open(self, host: Host, card: Card) -> None:
        threading.Thread(target=_wait_on, args=[host, card], daemon=True).start()
        wait_for(lambda: self.hub.next_ask()["question"] == card.question)

    def trip_the_breaker(self) -> None:
        """Two tasks answer each other until the hub stops them."""
        one, other = self.tasks["Triage this week's bugs"], self.tasks["Invoice PDF fonts"]
        while all(ask["kind"] != "breaker" for ask in self.hub.data("list")["asks"]):
            self.hub.ok("send", other, "Thanks!", task=one)
            self.hub.zero("wait", other)
            one, other = other, one

    def _later(self) -> None:
        ok, lead = self.hub.ok, self.tasks[LEAD]
        write_up = (
            "`refund()` has the same flaw as `charge()` had.\n\n- Store its key\n- Add a test"
        )
        save = ("later", "save")
        ok(
            *save,
            "Refunds can be sent twice",
            "--file",
            "-",
            "--link",
            LINK,
            stdin=write_up,
            task=lead,
        )
        ok(*save, "Drop the old gateway's client", task=lead)
        ok(*save, "Move sessions out of the main database", "--asked")

    def _turn(self, turn: Turn) -> str:
        def call(name: str, given: str, output: str | None = "ok", failed: bool = False) -> None:
            turn.host.report(ToolCall(f"{given}{failed}", name, given, output, failed))

        if "Keep at it" in turn.text:
            call("Read", "shop/search/query.py")
            call("Bash", "python -m cProfile bench.py", None)
            turn.host.report(Said("Most of the time goes to **one query** for each", partial=True))
            self._over.wait()
        elif "with backoff" in turn.text:
            call("Edit", "shop/payments/charge.py")
            call("Bash", "gh pr create --fill", LINK)
            return f"I opened [#482]({LINK}), and follow it.\n[zero: waiting]"
        elif "twice" in turn.text:
            call("Bash", "pytest -q tests/payments", "1 failed, 41 passed", failed=True)
            call("Edit", "shop/payments/charge.py")
            call("Bash", "pytest -q tests/payments", "42 passed")
            soon = self.hub.now() + 7500
            turn.host.report(
                Usage(1.84, limits=(Limit("5 hours", 0.42, soon), Limit("Week", 0.17)))
            )
            return _FIXED
        return "On it.\n[zero: waiting]"
