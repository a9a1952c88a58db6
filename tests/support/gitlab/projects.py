"""A project: its members, its rules and its commits, which may be those of a real repository."""

import hashlib
import subprocess
from dataclasses import dataclass

from tests.support import tools
from tests.support.git import git
from tests.support.gitlab.ci import FakePipeline
from tests.support.gitlab.items import FakeIssue, FakeMergeRequest

GUEST, REPORTER, DEVELOPER, MAINTAINER = 10, 20, 30, 40
_HOOK = """#!/bin/sh
{{ cat; env | grep '^GIT_PUSH_OPTION_[0-9]' | cut -d= -f2-; }} |
  '{curl}' -s --noproxy '*' -H 'Content-Type: text/plain' --data-binary @- '{url}'
"""


@dataclass
class FakeCommit:
    sha: str
    message: str
    parents: list[str]
    at: float


class FakeProject:
    """Alice maintains it and bob develops it. It is public, and on the free tier."""

    def __init__(self, lab, path, upstream=None):
        self.lab, self.id, self.path, self.upstream = lab, next(lab.ids), path, upstream
        self.old_paths, self.visibility, self.default_branch = [], "public", "main"
        self.members = {"alice": MAINTAINER, "bob": DEVELOPER}
        self.mergers = DEVELOPER
        self.issues, self.merge_requests, self.pipelines, self.labels = [], [], [], set()
        self.needs_green_pipeline = self.needs_resolved_threads = False
        self.premium = self.merge_trains = False
        self.approvals_required, self.merge_method, self.squash_option = 0, "merge", "default_off"
        self.bare = None
        self.commits = upstream.commits if upstream else {}
        self.branches = dict(upstream.branches if upstream else {})
        if not upstream:
            self.branches["main"] = self.new_commit("Start", [])
        lab.projects.append(self)

    @property
    def url(self):
        return f"{self.lab.web}/{self.path}"

    def issue(self, title="It crashes", author="bob", **more):
        return FakeIssue(self, self.issues, title, author, **more)

    def merge_request(self, title="Add a cache", author="alice", branch=None, **more):
        branch = branch or f"work-{len(self.merge_requests) + 1}"
        return FakeMergeRequest(self, title, author, branch, **more)

    def fork(self, owner):
        return FakeProject(self.lab, f"{owner}/{self.path.rpartition('/')[2]}", self)

    def rename(self, path):
        self.old_paths.append(self.path)
        self.path = path

    def pipeline(self, branch="main", source="push"):
        return FakePipeline(self, self.branches[branch], branch, source)

    def new_commit(self, message, parents):
        if self.bare:
            options = [word for parent in parents for word in ("-p", parent)]
            tree = f"{parents[-1]}^{{tree}}"
            if len(parents) == 2:
                tree = git(self.bare, "merge-tree", "--write-tree", *parents)
            sha = git(self.bare, "commit-tree", *options, "-m", message, tree)
        else:
            sha = hashlib.sha1(str(next(self.lab.ids)).encode()).hexdigest()
        self.commits[sha] = FakeCommit(sha, message, parents, self.lab.now())
        return sha

    def commit(self, branch="main", message="Work", parent=None):
        parent = parent or self.branches.get(branch) or self.branches[self.default_branch]
        return self._move(branch, self.new_commit(message, [parent]))

    def history(self, sha):
        """Newest first."""
        found, waiting = {}, [sha]
        while waiting:
            commit = self.commits[waiting.pop(0)]
            waiting += [] if commit.sha in found else commit.parents
            found[commit.sha] = commit
        return list(found.values())

    def land(self, request):
        if self.merge_method == "ff":
            return self._move(request.base, request.head)
        message = f"Merge branch '{request.branch}' into '{request.base}'"
        parents = [self.branches[request.base], request.head]
        return self._move(request.base, self.new_commit(message, parents))

    def serve_from(self, bare):
        """Take the branches of a bare repository, and from now on each push to it."""
        self.bare, self.default_branch = bare, git(bare, "symbolic-ref", "--short", "HEAD")
        self.branches, self._conflicts = {}, {}
        git(bare, "config", "receive.advertisePushOptions", "true")
        hook, url = bare / "hooks" / "post-receive", f"{self.lab.url}/pushed/{self.id}"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(_HOOK.format(curl=tools.program("curl"), url=url))
        hook.chmod(0o755)
        heads = git(bare, "for-each-ref", "--format=- %(objectname) %(refname)", "refs/heads")
        self.received(heads.splitlines())

    def received(self, lines):
        """Take a push's refs and options, and give what GitLab prints to the pusher."""
        for entry in filter(
            None, git(self.bare, "log", "--all", "-z", "--format=%H %P%n%B").split("\0")
        ):
            shas, _, message = entry.partition("\n")
            sha, *parents = shas.split()
            self.commits.setdefault(sha, FakeCommit(sha, message.strip(), parents, self.lab.now()))
        target, said = self.upstream or self, ""
        for _, sha, ref in (line.split() for line in lines if " refs/heads/" in line):
            if (branch := ref.removeprefix("refs/heads/")) and not sha.strip("0"):
                del self.branches[branch]
                continue
            self._move(branch, sha)
            if "merge_request.create" in lines and not self._requests(branch):
                title = self.commits[sha].message.partition("\n")[0]
                target.merge_request(title, branch=branch, source=self)
            if found := self._requests(branch):
                said += f"\nView merge request for {branch}:\n  {found[0].url}\n\n"
            elif branch != self.default_branch:
                link = f"{self.url}/-/merge_requests/new?merge_request%5Bsource_branch%5D={branch}"
                said += f"\nTo create a merge request for {branch}, visit:\n  {link}\n\n"
        return said

    def publish_head(self, request):
        if self.bare:
            refs = f"+{request.head}:refs/merge-requests/{request.iid}/head"
            git(self.bare, "fetch", "--quiet", request.source.bare, refs)

    def conflicts(self, request):
        if not self.bare:
            return False
        pair = (self.branches[request.base], request.head)
        if pair not in self._conflicts:
            try:
                self._conflicts[pair] = not git(self.bare, "merge-tree", "--write-tree", *pair)
            except subprocess.CalledProcessError:
                self._conflicts[pair] = True
        return self._conflicts[pair]

    def _requests(self, branch):
        every = (self.upstream or self).merge_requests
        return [r for r in every if (r.source, r.branch, r.state) == (self, branch, "opened")]

    def _move(self, branch, sha):
        self.branches[branch] = sha
        if self.bare:
            git(self.bare, "update-ref", f"refs/heads/{branch}", sha)
        for request in self._requests(branch):
            if request.head != sha:
                request.pushed(sha)
        return sha
