"""What the hub does for any provider."""

import time

from zero_hub.api import Notifier, ZeroError, hookimpl
from zero_hub.api.agents import Stalled
from zero_hub.testing import wait_for
from zero_hub.testing.daemon import running


def test_a_stall_is_listed_and_one_that_needs_the_person_calls_them(start_hub):
    notices = []

    class Listener(Notifier):
        async def notify(self, notice, ctx):
            notices.append((notice.title, notice.text))

        @hookimpl
        def zero_notifiers(self):
            return [self]

    hub = start_hub(plugins={"listener": Listener()})
    hub.agent.hold()
    task = hub.ok("spawn", "Go", "--label", "parser")
    host = hub.agent.turn(task, 1).host
    host.report(Stalled("Retrying"))
    wait_for(lambda: hub.ok("tasks").endswith(f"{task}: Retrying"))
    assert hub.row(task)["state"] == "working"
    host.report(Stalled("At a dialog", needs_person=True))
    assert "needs-you. At a dialog" in hub.ok("wait", task)
    assert hub.ok("tasks").endswith(f"{task}: At a dialog")
    assert wait_for(lambda: notices) == [("parser needs you", "At a dialog")]
    host.report(Stalled(""))
    wait_for(lambda: hub.row(task)["state"] == "working")
    hub.agent.release()


def test_a_busy_loop_still_closes_the_pipes_of_a_start_that_the_stop_cut_short(hub):
    started = []

    async def start(launch, host, ctx):
        started.append(await host.spawn(["cat"]))
        wait_for(lambda: not running(started[0].pid))
        time.sleep(0.2)  # the loop is told to close before it has looked at the pipes
        raise ZeroError("Too late")

    hub.agent.start = start
    hub.ok("spawn", "Go")
    (process,) = wait_for(lambda: started)
    hub.stop()
    wait_for(lambda: process.stdin.is_closing() and process.stdout.at_eof(), 5)
