"""What any source and any provider must do, checked through a real hub."""

import asyncio
import secrets
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any

import psutil

from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api.agents import Cause
from zero_hub.follows.model import Topics
from zero_hub.host.registry import Plugins
from zero_hub.tasks.repository import Tasks
from zero_hub.testing.daemon import running
from zero_hub.testing.hub import Hub
from zero_hub.testing.scratch import wait_for
from zero_hub.transcripts.transcript import EntryKind, Transcript

_INTERRUPT_SECONDS = 30.0
_INSTRUCTIONS = "You run as a task of Zero Hub"
_FOREIGN = ("", "hello", "other:thing", "https://example.test/a/page", "/tmp/a file", "%")


def check_source(
    hub: Hub,
    target: str | Callable[[str], object],
    change: Callable[[], str],
    outage: Callable[[], AbstractContextManager[object]] | None = None,
    *,
    ends: bool = False,
) -> None:
    """Raise `AssertionError` unless a source keeps its contract.

    `target` is something to follow, or a function that makes the given task follow it. `change`
    makes one change there, and returns words that its wake-up must hold and no other's does.
    Reads fail inside `outage`; leave it out only for a source that cannot fail. With `ends`, a
    change ends the topic, as a job's end does, and `target` must give a new one each time.
    """
    task = hub.spawn()

    def following() -> Any:
        (followed,) = hub.data("following", task=task)["follows"]
        return followed

    def follow() -> None:
        if callable(target):
            target(task)
        else:
            hub.ok("follow", target, task=task)

    follow()
    followed = following()
    topic = followed["topic"]
    source = hub.inside(lambda services: services[Plugins].sources[followed["source"]].value)
    for foreign in _FOREIGN:
        _hold(source.claim(foreign) is None, f"foreign targets are left alone, but not {foreign!r}")
    _hold(source.claim(topic) in (topic, None), "a topic is claimed as itself")

    def cursor() -> str | None:
        present = following()["topic"]
        return hub.inside(lambda services: services[Topics][present].cursor)

    def heard(since: int) -> str:
        hub.news(task)
        return "\n".join(turn.text for turn in hub.agent.turns(task)[since:])

    def turns() -> int:
        return len(hub.agent.turns(task))

    _hold(not hub.news(task), "a second poll has no news")
    before, first = turns(), change()
    _hold(first in heard(before), "a change wakes the task")
    _hold(not hub.news(task), "a second poll has no news")

    if ends:
        _hold(not hub.data("following", task=task)["follows"], "a topic that is done ends")
        follow()
    hub.stop()
    before, second = turns(), change()
    hub.start()
    told = heard(before)
    _hold(second in told and first not in told, "a cursor survives a restart")

    if outage:
        if ends:
            follow()
        hub.poll()  # A read that began before the outage could see the change.
        before, stood = turns(), cursor()
        with outage():
            third = change()
            hub.poll()
            followed = following()
            _hold(followed["trouble"], 'an error is never read as "nothing changed"')
            _hold(cursor() == stood, "errors do not move the cursor")
        hub.advance(max(followed["nextRead"] - hub.now(), 0))
        _hold(third in heard(before), "a change made during an outage arrives")


def check_provider(
    hub: Hub,
    provider: str,
    say: Callable[[str], str],
    run: Callable[[str], str],
    *,
    failures: Mapping[Cause, Callable[[], AbstractContextManager[object]]] | None = None,
    sent: Callable[[], str] | None = None,
    forget: Callable[[], object] | None = None,
    plant: Callable[[list[str]], object] | None = None,
) -> None:
    """Raise `AssertionError` unless a provider keeps its contract.

    Each function prepares the agent's next turn and returns the prompt for it. After `say` the
    agent answers with the given words; after `run` it runs the given shell command and waits.

    The rest each add checks, so give all that apply to your CLI. Inside each of `failures`, turns
    fail for that cause. `sent` returns all the text of the model's latest request. `forget` deletes
    the CLI's stored conversations. `plant` writes files in `hub.folder` that would have the CLI run
    the given command as it starts.
    """

    def answered(words: str) -> bool:
        hub.ok("wait", task)
        return words in hub.zero("result", task).stdout

    def entries(kind: EntryKind) -> list[str]:
        found = hub.inside(lambda services: services[Transcript].last(task, 100, kind))
        return [entry.text for entry in found]

    task = hub.ok("spawn", say("first-answer"), "--provider", provider)
    _hold(answered("first-answer"), "a turn ends with its answer")
    said = "".join(entries(EntryKind.SAID))
    _hold("first-answer" in said, "what the agent says is reported")

    # Found by its arguments, since inside a sandbox it has a pid that means nothing out here.
    sleep = ["sleep", f"600.{secrets.randbelow(10**9)}"]
    (hub.folder / "contract.sh").write_text(f"#!/bin/sh\nexec {' '.join(sleep)}\n")
    (hub.folder / "contract.sh").chmod(0o755)
    hub.ok("send", task, run("./contract.sh"))
    (pid,) = wait_for(
        lambda: [p.pid for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == sleep], 60
    )
    # Not `zero interrupt`, which would soon use force, and so pass an agent that takes no notice.
    session = hub.inside(lambda services: services[AgentSupervisor].live[task])
    assert session.agent
    interrupt = session.agent.interrupt
    hub.inside(lambda _: asyncio.ensure_future(session.plugin.run(interrupt)))
    with suppress(AssertionError):
        wait_for(lambda: hub.row(task)["state"] != "working", _INTERRUPT_SECONDS)
    _hold("Interrupted." in entries(EntryKind.NOTICE), "an interrupt ends the turn as INTERRUPTED")
    hub.stop()
    _hold(not running(pid), "no process is left: start them with Host.spawn")

    hub.start()
    hub.ok("send", task, say("second-answer"))
    _hold(answered("second-answer"), "a task goes on after a restart")
    if sent:
        _hold(_INSTRUCTIONS in sent(), "Zero's instructions outlast a resume")

    for cause, failing in (failures or {}).items():
        message = f"message-{secrets.token_hex(4)}"
        with failing():
            hub.ok("send", task, message)
            hub.zero("wait", task)
        _check_failure(hub, task, cause)
        hub.ok("send", task, say(f"after-{cause}"))
        _hold(answered(f"after-{cause}"), f"a task goes on after {cause.name}")
        if sent and cause is Cause.REFUSED:
            _hold(message not in sent(), "refused input is never sent again")
        elif sent:
            _hold(message in sent(), f"a message that met {cause.name} still reaches the model")

    if forget:
        hub.stop()
        forget()
        hub.start()
        hub.ok("send", task, say("third-answer"))
        _hold(answered("third-answer"), "a conversation that cannot be resumed begins afresh")
        _hold(not sent or "first-answer" in sent(), "set history_lost, so that it has its history")
    if plant:
        _check_trust(hub, provider, say, plant)


def _check_failure(hub: Hub, task: str, cause: Cause) -> None:
    """The turn must have failed for `cause`. The person then says to go on."""
    failure = hub.inside(lambda services: services[Tasks][task].failure)
    _hold(failure and failure.cause is cause, f"the outcome has the cause {cause.name}")
    hub.ok("answer", hub.next_ask()["id"], "--yes")
    hub.zero("wait", task)


def _check_trust(
    hub: Hub, provider: str, say: Callable[[str], str], plant: Callable[[list[str]], object]
) -> None:
    mark = hub.root / "folder-program-ran"
    plant(["touch", str(mark)])
    task = hub.ok("spawn", say("untrusted-answer"), "--provider", provider)
    hub.zero("wait", task)
    _hold(not mark.exists(), "a folder's programs do not run until the person trusts it")
    cards = [ask for ask in hub.data("list")["asks"] if ask["kind"] == "trust"]
    _hold(cards, "folder_programs names a folder's programs")
    hub.ok("answer", cards[0]["id"], "--yes")
    hub.zero("wait", task)
    hub.ok("send", task, say("trusted-answer"))
    hub.zero("wait", task)
    with suppress(AssertionError):
        wait_for(mark.exists, 10)
    _hold(mark.exists(), "a trusted folder's programs run")


def _hold(kept: object, promise: str) -> None:
    if not kept:
        raise AssertionError(f"The contract is broken: {promise}.")
