"""A hub whose clock stands still between steps, so that a slow machine plays the same night."""

import time

from zero_hub.follows.poller import Poller
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.tasks.activity import Activity
from zero_hub.testing import Hub

_SETTLE_SECONDS = 2
_NOT_ON_THE_CLOCK = {"TurnScheduler._take", "HomeWatch.run", "_serve"}


class SteppedHub(Hub):
    def __init__(self, root):
        super().__init__(root, env={"GIT_CONFIG_NOSYSTEM": "1"})
        self.dusk = time.time() // 3600 * 3600 + 3600
        self._clock.now = lambda: self._clock._offset
        self.move_to(0)
        self.configure(wake={"settle_seconds": _SETTLE_SECONDS}, desktop={"enabled": False})

    @property
    def minute(self):
        return int(self.now() - self.dusk) // 60

    @property
    def is_up(self):
        return self._thread is not None

    def move_to(self, minute):
        """Without waking anything, so that the world can move first."""
        self._clock._offset = self.dusk + minute * 60

    def crash(self):
        """Leave the databases as a kill would: whatever a tidy stop writes is thrown away."""

        def files():
            return [each for each in self.home.rglob("*.db*") if not each.name.endswith("-shm")]

        kept = self.inside(lambda _: {file: file.read_bytes() for file in files()})
        assert kept
        self.stop()
        for file in files():
            file.unlink()
        for file, content in kept.items():
            file.write_bytes(content)

    def settle(self, asleep):
        """Let the hub do all that it will this minute. `asleep` has the tasks that wait on time."""
        self.advance(0)
        self._rest(asleep)
        while self.now() % 60 < 50 and self.inside(self._has_mail_settling):
            self.advance(_SETTLE_SECONDS)
            self._rest(asleep)

    def _has_mail_settling(self, services):
        now = self.now()
        return any(now < due <= now + _SETTLE_SECONDS for due in services[Mailbox].due.values())

    def _rest(self, asleep):
        deadline, quiet = time.monotonic() + 120, 0
        while quiet < 2:
            busy = self.inside(lambda services: self._busy(services, asleep))
            assert time.monotonic() < deadline, f"the hub is still busy with {busy}"
            quiet = 0 if busy else quiet + 1
            time.sleep(0.004 if busy else 0)

    def _busy(self, services, asleep):
        """What is still at work. A job is at rest when it waits for the clock or for a change."""
        poller = services[Poller]
        github = poller.source("github").value._started
        if poller._waking or (github and not all(t.done() for t in list(github._slow.values()))):
            return "polling"
        if awake := services[Activity].in_turn - asleep.keys():
            return awake
        for job in poller.jobs._running:
            names = _awaiting(job)
            if job._fut_waiter in self._clock._sleepers and not job._fut_waiter.done():
                continue
            if not names & _NOT_ON_THE_CLOCK:
                return names
        return None


def _awaiting(job):
    names, step = set(), job.get_coro()
    while hasattr(step, "cr_await"):
        names.add(step.__qualname__)
        step = step.cr_await
    return names
