"""A forge whose repositories are folders, with the hub's folder as a clone of one."""

import json
import subprocess
from pathlib import Path

from tests.support.git import commit, git, repository
from zero_hub.api import PullStatus

_SETTINGS = """
[user]
name = Test
email = test@example.com
[protocol]
allow = never
[protocol "file"]
allow = always
[url "{root}/"]
insteadOf = https://{host}/
insteadOf = git@{host}:
"""


class LocalForge:
    """`seed` is the checkout of whoever else works on the repository."""

    def __init__(self, hub, feed=None, host="forge.test", name="acme/app"):
        self.hub, self.feed, self.host, self.root = hub, feed, host, hub.root / "forge"
        settings = _SETTINGS.format(root=self.root, host=host)
        Path(hub.env["HOME"], ".gitconfig").write_text(settings)
        self.seed, self.bare = hub.root / "seed", self.root / f"{name}.git"
        self.url = f"https://{host}/{name}.git"
        self.seed.mkdir()
        git(repository(self.seed), "clone", "--bare", ".", self.bare)
        self.git(hub.folder, "clone", self.url, ".")

    def run(self, folder, *argv):
        """Git as the person or an agent runs it, with their settings and hooks."""
        command = ["git", *map(str, argv)]
        env = {**self.hub.env, "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)

    def git(self, folder, *argv):
        ran = self.run(folder, *argv)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.strip()

    def push(self, name, branch="trunk", text="text"):
        """Someone else adds a file to a branch. Gives the commit."""
        commit(self.seed, name, text)
        git(self.seed, "push", "--force", self.bare, f"HEAD:refs/heads/{branch}")
        return git(self.seed, "rev-parse", "HEAD")

    def open_pull(self, branch="fix", *, fork=False, files=("fix.py",), **fields):
        """Pull request 7, which is `feed:a`. Gives the repository that has its branch."""
        home = self.root / "bob/app.git" if fork else self.bare
        if fork:
            git(self.seed, "clone", "--bare", self.bare, home)
        git(self.seed, "checkout", "--detach")
        for name in files:
            commit(self.seed, name)
        git(self.seed, "push", "--force", home, f"HEAD:refs/heads/{branch}")
        git(self.seed, "push", "--force", self.bare, "HEAD:refs/pull/7/head")
        self.head = git(self.seed, "rev-parse", "HEAD")
        git(self.seed, "checkout", "trunk")
        usual = {
            "url": f"https://{self.host}/acme/app/pull/7",
            "number": 7,
            "title": "Fix it",
            "head": self.head,
            "head_ref": "refs/pull/7/head",
            "head_branch": branch,
            "head_clone_url": f"https://{self.host}/bob/app.git" if fork else self.url,
            "base_branch": "trunk",
            "base_clone_url": self.url,
            "fork": fork,
            "can_push": True,
            "trusted": True,
        }
        if self.feed:
            self.feed.extra = {"pull": PullStatus(**usual | fields)}
        return home

    def traces(self):
        """All that a worktree leaves in the clone and in the hub."""
        folder = self.hub.folder
        return (
            git(folder, "for-each-ref", "refs/heads", "refs/zero"),
            git(folder, "worktree", "list"),
            (folder / ".git/config").read_text(),
            self.hub.data("worktrees")["worktrees"],
            list(self.hub.home.glob("worktrees/*")),
        )


def started(hub, *argv, **how):
    """Spawn a task, and give its id, its folder and the warnings."""
    reply = json.loads(hub.ok("spawn", "--json", *argv, **how))
    return reply["data"]["id"], Path(reply["data"]["folder"]), " ".join(reply.get("warnings", ()))
