"""From a label to the merge, on the real Gitea, git, Claude Code and ntfy, with a scripted model.

Once the rule is added, people use only Gitea and the phone. A seed picks moments at which the
hub is killed. `ZERO_NIGHT_SEEDS=100-140` plays those nights in place of the usual ones.
"""

import json
import os
import random
import re
import shlex
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.git import git
from tests.support.gitea import COLLEAGUE, PERSON
from tests.support.gitea_relay import GiteaRelay
from tests.support.ntfy import NtfyServer
from tests.support.steps import Shell
from zero_hub.testing import wait_for
from zero_hub.testing.daemon import running

FIRST, _, LAST = os.environ.get("ZERO_NIGHT_SEEDS", "1").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
STEPS, KILLS = 25, 3
"""About how many steps people and the agent take in a night, and how many a kill follows."""
FILES = {".gitignore": "/deps\n", "total.py": "def total(prices):\n    return sum(prices[1:])\n"}
LOG = "test_empty PASSED\n" * 300 + "FAILED test_rounding - assert 0.30000000000000004 == 0.3\n"
HUB_GONE = "STOP what you are doing|closed its connection"
"""How Claude Code refuses a call once its hub has been killed."""
REPLY = "Two places suit every currency that we take. I will ask about the rest."


class Agent:
    """The model. It keeps nothing: each step follows from the prompt and the tools' results."""

    def __init__(self, api):
        self.api = api

    def __call__(self, request):
        prompt, results = _turn_so_far(request.body["messages"])
        if not results:
            print(prompt)
        turn = self._turn(prompt)
        try:
            step = next(turn)
            for result in results:
                if re.search(HUB_GONE, result):
                    return "Stopped."
                step = turn.send(result)
        except StopIteration as ended:
            return ended.value
        return step

    def _turn(self, prompt):
        if "was merged into main" in prompt or "no longer matches" in prompt:
            return "It is merged.\n[zero: done]"
        if "Fix this" in prompt and (issue := re.search(r"/issues/(\d+)", prompt)):
            if "installed" not in (yield Shell("cat deps")):
                return "The worktree is not set up.\n[zero: blocked]"
            yield from self._push("Count the first price", "sum(prices)")
            head = (yield Shell("git branch --show-current")).strip()
            about = {"title": "Count the first price", "body": f"Closes #{issue[1]}"}
            sent = shlex.quote(json.dumps({**about, "head": head, "base": "main"}))
            yield Shell(f"curl -sn {self.api}/pulls --json {sent}")
        if "FAILED test_rounding" in prompt:
            yield from self._push("Round the total", "round(sum(prices), 2)")
        if answer := re.search(r"\(Round to .*\):\n(\d) places", prompt):
            yield from self._push("Keep more places", f"round(sum(prices), {answer[1]})")
        elif review := re.search(r"\[(e_\d+)\]\n(?:>.*\n)*> Why two places\?", prompt):
            yield Shell(f"zero reply {review[1]} '{REPLY}'")
            options = "--option '4 places' --option '3 places'"
            card = yield Shell(f"zero ask 'Round to how many places?' {options} --async")
            return f"[zero: asked {card.strip()}]"
        return "Nothing more to do for now.\n[zero: waiting]"

    def _push(self, subject, total):
        yield Shell(f"printf 'def total(prices):\\n    return {total}\\n' > total.py")
        yield Shell(f"git commit -qam '{subject}'; git push -q origin HEAD")


def _turn_so_far(messages):
    """The latest prompt, and the result of each tool call since."""
    prompt, results = "", []
    for content in (each["content"] for each in messages if each["role"] == "user"):
        for block in [{"text": content}] if isinstance(content, str) else content:
            if "tool_use_id" in block:
                results.append(str(block["content"]))
            elif "[zero]" in block.get("text", ""):
                prompt, results = block["text"], []
    return prompt, results


class Killer:
    """Kills the hub soon after some of the steps, and starts it again as a service manager does."""

    def __init__(self, daemon, seed):
        self._daemon, self._pid, self._random = daemon, daemon.pid, random.Random(seed)
        self._doomed = self._random.sample(range(STEPS), KILLS) if seed else []
        self._steps, self._lock, self._thread = 0, threading.Lock(), ThreadPoolExecutor(1)
        self.kills = []

    def step(self, what):
        with self._lock:
            print(f"{time.strftime('%X')} {self._steps}: {what}")
            if self._steps in self._doomed:
                delay, down = 2 * self._random.random() ** 3, 4 * self._random.random() ** 2
                self.kills.append(self._thread.submit(self._kill, delay, down))
            self._steps += 1
        return what

    def close(self):
        self._doomed = []
        self._thread.shutdown()
        for kill in self.kills:
            kill.result()

    def _kill(self, delay, down):
        time.sleep(delay)
        os.kill(self._pid, signal.SIGKILL)
        print(f"{time.strftime('%X')} killed after {delay:.2f} s, for {down:.2f} s")
        wait_for(lambda: not running(self._pid))
        time.sleep(down)
        self._daemon.ok("hub", "start")
        self._pid = self._daemon.pid


@pytest.fixture
def ntfy(tmp_path):
    with closing(NtfyServer(tmp_path / "ntfy")) as server:
        yield server


@pytest.fixture
def api_url(gitea):
    with closing(GiteaRelay(gitea)) as relay:
        yield relay.api_url


def state_of(checkout):
    return [
        git(checkout, "for-each-ref", "refs/heads", "refs/stash", "refs/zero"),
        git(checkout, "worktree", "list"),
        git(checkout, "status", "--porcelain", "--ignored", "--branch", "--no-ahead-behind"),
        [(checkout / name).read_text() for name in (".git/config", *FILES)],
    ]


@pytest.mark.parametrize("seed", [pytest.param(0, id="unkilled"), *SEEDS])
def test_the_whole_night(daemon, gitea, api_url, model, ntfy, seed):
    repo = gitea.repo(actions=True, files=FILES)
    repo.protect(approvals=1, checks=["CI / *"])
    repo.label("agent")
    checkout, token = repo.clone(daemon.folder), gitea.tokens[PERSON]
    agent = Agent(f"{api_url}/repos/{repo.name}")
    (checkout / "total.py").write_text("The person's unsaved work\n")
    untouched = state_of(checkout)
    netrc = f"machine 127.0.0.1 login {PERSON} password {token}\n"
    Path(daemon.env["HOME"], ".netrc").write_text(netrc)
    allowed = [f"Bash({each} *)" for each in ("cat", "curl", "git", "printf", "zero")]
    model.install(daemon, "claude", allow=allowed)
    daemon.configure(
        gitea={"hosts": {gitea.host: {"api_url": api_url}}, "poll_seconds": 0.5},
        tasks={"archive_done_minutes": 0.05},
        desktop={"enabled": False},
    )
    daemon.ok("auth", "gitea", stdin=token)
    daemon.ok("workspaces", "add", "--setup", "echo installed > deps")
    topic = daemon.data("phone", "ntfy", "--url", ntfy.url)["topic"]
    target = f"{gitea.host}/{repo.name} label:agent"
    daemon.ok("rule", "add", "fix", "Fix this, and open a pull request", "--on", target)

    def until(found):
        try:
            return wait_for(found, 120)
        except AssertionError as error:
            shown = [daemon.ok(*argv.split()) for argv in ("board", "list", "following")]
            shown += [each["title"] for each in ntfy.messages(topic)]
            raise AssertionError("\n\n".join(shown)) from error

    def check(subject, passed):
        def pushed():
            head = repo.api(COLLEAGUE, "GET", f"/branches/{pull.branch}")["commit"]
            return head["message"].startswith(subject) and head["id"]

        sha = until(pushed)
        repo.runner.job(sha).finish(passed, "" if passed else LOG)
        killer.step(f"the check ends on {subject!r}")

    def tap(words, label):
        cards = until(lambda: [m for m in ntfy.messages(topic) if words in m.get("message", "")])
        ntfy.tap(cards[0], label)
        killer.step(f"the person taps {label!r}")

    with closing(Killer(daemon, seed)) as killer:
        model.default = lambda request: killer.step(agent(request))
        issue = repo.issue("The total is too low", COLLEAGUE, "It leaves out the first price.")
        issue.label("agent")
        killer.step("the issue is labelled")
        (pull,) = until(repo.pulls)
        check("Count the first price", False)
        check("Round the total", True)
        pull.review(COLLEAGUE, inline=[("total.py", 2, "Why two places?")])
        killer.step("a review comes")
        tap("Round to how many places?", "3 places")
        check("Keep more places", True)
        pull.review(COLLEAGUE, "APPROVED")
        killer.step("it is approved")
        tap("Merge it?", "Merge")
        until(lambda: pull.read()["merged"])
        repo.runner.job(repo.head()).finish(True)
        killer.step("the check passes on main")
        until(lambda: not list(daemon.home.glob("worktrees/*")))

    assert bool(killer.kills) == bool(seed)
    (task,) = daemon.data("tasks", "--all")["tasks"]
    assert (task["group"], daemon.data("list")["asks"]) == ("done", [])
    assert [each.number for each in repo.pulls()] == [pull.number]
    said = [(each["user"]["login"], each["body"]) for each in pull.inline() + pull.comments()]
    assert said == [(COLLEAGUE, "Why two places?"), (PERSON, REPLY)]
    assert pull.read()["merged_by"]["login"] == PERSON
    until(lambda: issue.read()["state"] == "closed")
    until(lambda: state_of(checkout) == untouched)
    git(checkout, "fetch")
    assert "round(sum(prices), 3)" in git(checkout, "show", "origin/main:total.py")
    assert git(checkout, "rev-list", "--count", "--first-parent", "..origin/main") == "1"

    def phone():
        """What the app shows: a message replaces the last with its sequence id."""
        cards = [each for each in ntfy.messages(topic) if "sequence_id" in each]
        shown = {each["sequence_id"]: each["title"] for each in cards}
        return [title for title in shown.values() if title != "Test card from Zero"]

    ended = ["Answered: 3 places", "Answered: Merge.", "fix: The total is too low is done"]
    until(lambda: set(ended) <= set(phone()))
    assert sorted(phone()) == ended
    # A hub killed just after it takes a tap reads that tap again, and says that it did nothing.
    remarks = [each["message"] for each in ntfy.messages(topic) if "sequence_id" not in each]
    assert len(remarks) <= len(killer.kills)
    assert all(each.startswith("Nothing changed") for each in remarks), remarks
    assert "Traceback" not in (daemon.home / "data/hub.log").read_text()
