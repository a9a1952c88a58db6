"""Following the real Gitea on loopback: how soon a task is woken, and what a quiet poll asks."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks._forges import change_to_turn, forge_hub, label_to_turn, quiet_polls
from benchmarks.harness import report
from tests.support.gitea import COLLEAGUE, PERSON, Gitea, GiteaPull


def make_pulls(repo, count):
    """Each has a comment and a check that has passed. They share one commit, which is quicker."""
    sha = repo.commit("work", {"cache.py": "one line\n"}, start="main")
    repo.status(sha, "tests", "success")

    def make(number):
        repo.api(PERSON, "POST", "/branches", new_branch_name=f"b{number}", old_ref_name=sha)
        made = repo.api(
            PERSON, "POST", "/pulls", title="Add a thing", head=f"b{number}", base="main"
        )
        pull = GiteaPull(repo, made, repo)
        pull.comment(COLLEAGUE, "Some earlier words.")
        return pull

    with ThreadPoolExecutor(2) as pool:
        pulls = list(pool.map(make, range(count)))
    for pull in pulls:
        pull.wait_until_mergeable()
    return pulls


def detection(hub, answered, pulls):
    task, last = hub.spawn(), pulls[-1]
    sha = last.push()  # So its checks are its own.
    last.repo.status(sha, "tests", "pending")
    hub.ok("follow", *(pull.url for pull in pulls), task=task)
    changes = [
        lambda: pulls[0].comment(COLLEAGUE, "New"),
        lambda: pulls[0].comment(COLLEAGUE, "And again"),
        lambda: pulls[1].review(COLLEAGUE, body="New", inline=[("cache.py", 1, "Here")]),
    ]
    took = max(change_to_turn(hub, task, answered, "since=", change) for change in changes)
    report("Comment to turn, worst case of 25 active", f"{took:.1f} s", "8 s", took <= 8)
    fail = partial(last.repo.status, sha, "tests", "failure")
    took = change_to_turn(hub, task, answered, f"{sha}/status", fail)
    report("Failed check to turn, worst case of 25 active", f"{took:.1f} s")


def run():
    with tempfile.TemporaryDirectory() as root, closing(Gitea(Path(root))) as gitea:
        env, settings = {"GITEA_TOKEN": gitea.tokens[PERSON]}, {"hosts": {gitea.host: {}}}
        new_hub = partial(forge_hub, env, gitea=settings)
        repo = gitea.repo()
        pulls = make_pulls(repo, 25)
        # Gitea takes minutes to open so many pull requests.
        links = [each.url for each in (*pulls, *(repo.issue() for _ in range(175)))]
        with new_hub() as (hub, answered):
            detection(hub, answered, pulls)
        with new_hub() as (hub, answered):
            repo.label("agent")
            search, label = f"{gitea.host}/{repo.name} label:agent", repo.issue().label
            label_to_turn(hub, answered, search, "labels=", partial(label, "agent"))
        for count in (1, 25, 200):
            with new_hub() as (hub, answered):
                quiet_polls(hub, answered, links[:count])
