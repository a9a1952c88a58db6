"""A bad night: work keeps coming while the hub and agents are killed, services fail, the disk
fills, the clock is set wrong and a provider reports nonsense."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.slack import Refusal
from zero_hub.testing import wait_for

MONTH = 30 * 86400
# It logs what it is given with one write, so that a kill leaves a turn whole or absent.
AGENT = """
input=$(cat)
printf '%s\\n' "=== $ZERO_DELIVERY
$input" >> "$ZERO_TASK.log"
sleep 0.05
echo "=== ended $ZERO_DELIVERY" >> "$ZERO_TASK.log"
echo '[zero: waiting]'
"""


@dataclass(frozen=True)
class Owed:
    """Words that a task has been promised."""

    task: str
    kind: str
    words: str


class Night:
    def __init__(self, scratch, github, slack, seed):
        self.scratch, self.github, self.slack = scratch, github, slack
        self.owed = []
        self.survivors = []
        self._random = random.Random(seed)
        self._dice = random.Random(seed + 1)
        self._count = 0
        self._offset = scratch.root / "offset"
        self._offset.touch()
        # With this file a month long the hub agrees with the services, whose clocks never go back.
        self._behind = scratch.root / "behind"
        self._behind.touch()
        os.truncate(self._offset, MONTH)
        self.set_clock(0)
        plugins = scratch.home / "plugins"
        plugins.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(__file__).with_name("wrong_provider.py"), plugins)
        self._log = scratch.folder / "app.log"
        github.now = slack.now = lambda: time.time() + self._offset.stat().st_size - MONTH
        self._pull = github.pull()
        self.start()
        follows = ["--follow", self._pull.url, "--follow", slack.link("CREVIEWS")]
        self.tasks = [scratch.ok("spawn", f"task {n}", *follows) for n in range(3)]
        scratch.ok("watch", "--file", self._log, "--alert", "ERROR", task=self.tasks[0])
        self.wrong = scratch.ok("spawn", "--provider", "wrong", "report")

    def start(self):
        script = Path(__file__).with_name("jumping_hub.py")
        argv = [sys.executable, script, self._offset, self._behind]
        self.hub = subprocess.Popen(argv, env=self.scratch.env)
        wait_for(lambda: self.scratch.zero("hub", "status").code == 0)

    def run(self, kills):
        over = threading.Event()
        errors = []

        def work():
            try:
                while not over.wait(self._random.uniform(0, 0.04)):
                    self._random.choice(self._actions())()
            except Exception as error:
                errors.append(error)

        worker = threading.Thread(target=work)
        worker.start()
        try:
            for _ in range(kills):
                time.sleep(self._dice.uniform(0, 0.7))
                if self._dice.random() < 0.3:
                    self._fill_the_disk()
                if self._dice.random() < 0.5:
                    for agent in psutil.Process(self.hub.pid).children()[:1]:
                        with contextlib.suppress(psutil.Error):
                            agent.kill()
                    time.sleep(self._dice.uniform(0, 0.1))
                orphans = psutil.Process(self.hub.pid).children(recursive=True)
                os.kill(self.hub.pid, signal.SIGKILL)
                self.hub.wait()
                self.start()
                self.survivors += [each for each in orphans if _alive(each)]
        finally:
            over.set()
            worker.join()
        assert errors == []
        self.mend()
        self.set_clock(0)

    def set_clock(self, error):
        os.truncate(self._behind, MONTH - error)

    def jump(self, seconds=None):
        seconds = seconds or self._random.choice([61, 61, 61, 900, 8 * 3600])
        os.truncate(self._offset, self._offset.stat().st_size + seconds)

    def mend(self):
        self.github.faults.clear()
        self.slack.before_call = lambda method, params: None

    def heard(self, task):
        file = self.scratch.folder / f"{task}.log"
        return file.read_text() if file.exists() else ""

    def _actions(self):
        often = [self._send, self._notify, self._comment, self._post, self._log_line]
        trouble = [self.jump, self._weather, self._step_the_clock, self._wake_the_wrong]
        return [*often, *often, self._ask, self._run, self._schedule, *trouble]

    def _step_the_clock(self):
        self.set_clock(self._random.choice([0, 0, 0, -3600, MONTH]))

    def _wake_the_wrong(self):
        self.scratch.zero("send", self.wrong, "report")

    def _fill_the_disk(self):
        """For a while, or until the kill."""
        self.hub.send_signal(signal.SIGUSR1)
        time.sleep(self._dice.uniform(0.1, 0.5))
        if self._dice.random() < 0.7:
            self.hub.send_signal(signal.SIGUSR2)
            time.sleep(self._dice.uniform(0, 1.2))

    def _words(self, kind):
        self._count += 1
        return f"{kind}-{self._count}."

    def _tell(self, kind, *argv):
        """Only what a command acknowledged is owed."""
        task, words = self._random.choice(self.tasks), self._words(kind)
        if self.scratch.zero(*(each.format(task=task, words=words) for each in argv)).code == 0:
            self.owed.append(Owed(task, kind, words))

    def _send(self):
        self._tell("send", "send", "{task}", "{words}")

    def _notify(self):
        self._tell("notify", "notify", "{task}", "{words}")

    def _schedule(self):
        self._tell("schedule", "schedule", "{words}", "--in", "10m", "--session", "{task}")

    def _answer(self, argv, answer, kind, words):
        task = self._random.choice(self.tasks)
        asked = self.scratch.zero(*argv, "--async", "--ttl", "3000d", task=task)
        if asked.code == 0 and self.scratch.zero("answer", asked.stdout.strip(), answer).code == 0:
            self.owed.append(Owed(task, kind, words or asked.stdout.strip()))

    def _ask(self):
        words = self._words("answer")
        self._answer(["ask", "Which?"], words, "answer", words)

    def _run(self):
        line = f"echo ran{self._words('')[:-1]} >> ran; sleep 0.1"
        self._answer(["run", line, "--why", "soak"], "--yes", "run", "")

    def _comment(self):
        words = self._words("github")
        with self.github.lock:
            self._pull.comment("bob", words)
        self.owed += [Owed(task, "github", words) for task in self.tasks]

    def _post(self):
        words = self._words("slack")
        self.slack.post(words)
        self.owed += [Owed(task, "slack", words) for task in self.tasks]

    def _log_line(self):
        heard = self.heard(self.tasks[0])
        lines = [each for each in self.owed if each.kind == "log"][-15:]
        if len(lines) == 15 and lines[0].words not in heard:
            return  # past twenty, an alert gives a count and a sample
        words = self._words("log")
        with self._log.open("a") as file:
            file.write(f"fine\nERROR {words}\n")
        self.owed.append(Owed(self.tasks[0], "log", words))

    def _weather(self):
        def refuse(method, params):
            raise Refusal("internal_error", 503)

        self.mend()
        match self._random.randrange(6):
            case 0:
                self.github.fail()
            case 1:
                self.github.fail(status=401, body={"message": "Bad credentials"})
            case 2:
                self.slack.before_call = refuse


def _alive(process):
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
