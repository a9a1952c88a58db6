"""Makes the home that `test_kept_homes.py` keeps for a release, with every kind of data.

Copy this file into a checkout of the release, and run there:

    python -m tests.store.kept_home tests/store/homes/VERSION.tar.xz
"""

import base64
import contextlib
import json
import shutil
import sys
import tarfile
import time
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

from tests.support import linear, slack
from tests.support.git import commit, repository
from tests.support.nats_server import NatsServer
from zero_github.standin import StandIn
from zero_hub.api.agents import Limit, Usage
from zero_hub.testing import Hub, wait_for

MADE_IN = Path("/tmp/kept-zero-home")
LINEAR_ISSUE = "https://linear.app/acme/issue/ENG-1"
PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


@contextlib.contextmanager
def services(now, folder):
    """GitHub, Slack and Linear are the same whenever they are made with the same `now`."""
    nats = NatsServer(folder / "nats").start()
    with (
        contextlib.ExitStack() as stack,
        StandIn(lambda: now, "github.example") as github,
        contextlib.closing(slack.Slack()) as chat,
        contextlib.closing(linear.Linear()) as tracker,
    ):
        stack.callback(nats.kill)
        chat.now = tracker.now = github.now
        yield SimpleNamespace(
            all=(github, chat, tracker),
            github=github,
            slack=chat,
            linear=tracker,
            pull=github.pull("acme/app", "Add a thing"),
            thread=chat.post("A thread"),
            env={**github.env, "SLACK_TOKEN": slack.TOKEN, "LINEAR_API_KEY": linear.KEY},
            settings={
                "github": github.settings,
                "slack": {"api_url": chat.url, "requests_per_minute": 60_000},
                "linear": {"api_url": tracker.url},
                "nats": {"url": nats.url, "computer": "laptop"},
            },
        )


def write_on(world, now, text, number):
    """Someone writes on each of the three. `number` gives Linear's comment its id."""
    for service in world.all:
        service.now = lambda: now
    world.pull.comment("bob", f"{text} on GitHub")
    world.slack.post(f"{text} on Slack", thread=world.thread)
    world.linear.comment(f"{text} on Linear", id=f"00000000-0000-4000-8000-{number:012}")


def answer(turn):
    turn.host.report(Usage(0.25, 1000, (Limit("five hours", 0.5),)))
    return "ok\n[zero: waiting]"


def fill(hub, world, made):
    hub.ok("workspaces", "add")
    (hub.home / "agents").mkdir()
    (hub.home / "agents/careful.md").write_text("---\ndescription: Careful\n---\nTake care.\n")
    (hub.home / "loops").mkdir()
    (hub.home / "loops/tidy.md").write_text("Tidy up.\n")
    (hub.folder / "shot.png").write_bytes(PICTURE)

    links = [world.pull.url, world.slack.link("CREVIEWS", world.thread), LINEAR_ISSUE]
    follows = [word for link in links for word in ("--follow", link)]
    lead = hub.spawn("The first words", "--label", "lead", *follows)
    worker = hub.spawn("A part", "--label", "worker", task=lead)
    hub.ok("wait", lead)
    hub.ok("archive", worker)
    builder = hub.spawn(
        "Build", "--label", "builder", "--worktree", "fresh", "--idempotency-key", "job"
    )
    folder = Path(hub.agent.turn(builder, 1).launch.folder)
    commit(folder, "committed.txt")
    (folder / "unsaved.txt").write_text("Not committed")
    hub.ok("fork", builder, "--beside", "--label", "fork", "--profile", "careful")

    hub.ok("attr", "PR", "12", task=lead)
    hub.ok("note", "In review", task=lead)
    hub.ok("schedule", "Check the deploy", "--every", "30d", task=lead)
    hub.ok("watch", "--file", "app.log", "--alert", "ERROR", task=lead)
    ends = f"until [ -e {hub.root}/go ]; do sleep 0.1; done; echo Built it; exit 3"
    hub.ok("watch", "--", "sh", "-c", ends, task=lead)
    hub.ok("pad", "write", "notes", "Some notes")
    hub.ok("later", "save", "An idea")
    hub.ok("spawn", "A pool's job", "--pool", "ci")
    hub.ok("hub", "listen", "--port", "0")
    hub.ok("hub", "pair", "laptop")
    hub.ok("hub", "listen", "--off")

    hub.ok("pause", lead)
    hub.ok("send", lead, "Queued words", "--attach", "shot.png")
    hub.ok("queue", "add", builder, "A draft", "--draft")
    hub.ok("answer", hub.data("ask", "Which name?", "--async", task=lead)["id"], "Ada")
    hub.ok("ask", "Which colour?", "--async", task=builder)
    write_on(world, made + 2, "Old words", 1)
    world.pull.comment("eve", "A stranger's words")
    hub.poll()
    wait_for(lambda: "A stranger's words" in hub.ok("list", "--json"))

    if version("zero-hub") != "0.1.0":
        hub.ok("set", builder, "--budget", "5")
        hub.ok("rule", "add", "nightly", "Update it", "--cron", "0 3 1 1 *", "--budget", "2")


def main(archive):
    made = int(time.time())
    with services(made, MADE_IN) as world:
        hub = Hub(MADE_IN, env=world.env)
        try:
            hub.configure(**world.settings)
            hub.agent.script = answer
            repository(hub.folder)
            hub.start()
            fill(hub, world, made)
        finally:
            hub.stop()
            (MADE_IN / "go").touch()
    time.sleep(2)  # The watched command ends while no hub runs.
    (MADE_IN / "made.json").write_text(json.dumps({"at": made, "until": time.time()}))

    def wanted(member):
        left_out = (".sample", ".pem", "hub.log", "zero/run", "data/bin")
        return None if member.name.endswith(left_out) else member

    with tarfile.open(archive, "w:xz") as kept:
        for name in ("zero", "work", "made.json"):
            kept.add(MADE_IN / name, name, filter=wanted)
    shutil.rmtree(MADE_IN)


if __name__ == "__main__":
    main(sys.argv[1])
