"""Issues and merge requests, and what people do to them."""

import hashlib
import re
from dataclasses import dataclass

from tests.support.gitlab.ci import ACTIVE, FakePipeline

_TOUCH_SECONDS = 60
_FENCE = re.compile(r"^```.+?\n```$", re.DOTALL | re.MULTILINE)
_QUICK_ACTION = re.compile(
    rf"{_FENCE.pattern}|^/(close|reopen|merge|approve|label)(?: [^\n]*)?(?:\s*\n|$)",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


@dataclass(eq=False)
class FakeNote:
    item: "FakeIssue"
    id: int
    discussion: str
    author: str
    body: str
    created: float
    updated: float
    system: bool = False
    type: str | None = None
    position: dict | None = None
    resolved_by: str | None = None
    internal: bool = False
    unreadable: bool = False
    """As is a mention from a project that the viewer may not see."""

    @property
    def url(self):
        return f"{self.item.url}#note_{self.id}"

    @property
    def thread(self):
        return [note for note in self.item.notes if note.discussion == self.discussion]

    @property
    def resolvable(self):
        return bool(self.type) and not self.system

    def reply(self, author, body, **more):
        """A reply turns a plain comment into a thread, and reopens a resolved one."""
        first = self.thread[0]
        first.type = first.type or "DiscussionNote"
        where = {"discussion": self.discussion, "type": first.type, "position": first.position}
        return self.item.comment(author, body, **where, **more)

    def edit(self, body):
        self.body, self.updated = body, self.item.lab.now()
        self.item.touch()

    def react(self):
        """Anyone's emoji moves its `updated_at`."""
        self.updated = self.item.lab.now()

    def delete(self):
        self.item.notes.remove(self)

    def resolve(self, by="bob"):
        """None reopens it."""
        for note in self.thread:
            note.resolved_by = by


class FakeIssue:
    sign, folder = "#", "issues"

    def __init__(self, project, siblings, title, author, body="", labels=()):
        self.project, self.lab, self.title, self.author = project, project.lab, title, author
        self.id, self.iid, self.body = next(self.lab.ids), len(siblings) + 1, body
        self.created = self.updated = self.lab.now()
        self.state, self.closed_by = "opened", None
        self.notes, self.labels, self.assignees = [], [], []
        self.label_events, self.state_events, self.quick_actions = [], [], []
        siblings.append(self)
        self.lab.mention(self, author, body)
        for name in labels:
            self.label(name, author)

    @property
    def url(self):
        return f"{self.project.url}/-/{self.folder}/{self.iid}"

    @property
    def threads(self):
        """The first note of each discussion."""
        return list({note.discussion: note.thread[0] for note in self.notes}.values())

    def touch(self):
        """A note moves `updated_at` only if that is over a minute old."""
        if self.lab.now() - self.updated > _TOUCH_SECONDS:
            self.updated = self.lab.now()

    def comment(self, author, body, discussion=None, **more):
        number, now = next(self.lab.ids), self.lab.now()
        discussion = discussion or hashlib.sha1(str(number).encode()).hexdigest()
        self.notes.append(
            note := FakeNote(self, number, discussion, author, body, now, now, **more)
        )
        self.touch()
        if not note.system:
            self.lab.mention(self, author, body, note)
        return note

    def system_note(self, author, body):
        return self.comment(author, body, system=True)

    def run_quick_actions(self, author, body):
        """Gives what is left of a posted text."""

        def run(found):
            if not found[1]:
                return found[0]
            self.quick_actions.append(found[0].strip())
            if found[1].lower() == "close":
                self.close(author)
            return ""

        return _QUICK_ACTION.sub(run, body.replace("\r", "")).rstrip()

    def edit(self, by, title=None, body=None):
        if title is not None:
            old, new = (f'<code class="idiff">{each}</code>' for each in (self.title, title))
            self.system_note(by, f"<p>changed title from {old} to {new}</p>")
            self.title = title
        if body is not None:
            # If it ticks a box, GitLab notes only that, whatever else has changed.
            boxes = re.findall(r"^- \[x\] (.+)", body, re.MULTILINE)
            ticked = [each for each in boxes if f"- [ ] {each}" in self.body]
            notes = [f"marked the checklist item **{each}** as completed" for each in ticked]
            for note in notes or ["changed the description"]:
                self.system_note(by, note)
            self.body = body
        self.updated = self.lab.now()

    def label(self, name, by="bob", action="add"):
        (self.labels.append if action == "add" else self.labels.remove)(name)
        self.project.labels.add(name)
        self.updated = self.lab.now()
        self.label_events.append((next(self.lab.ids), by, self.updated, name, action))

    def assign(self, login, by="bob"):
        self.assignees.append(login)
        self.system_note(by, f"assigned to @{login}")
        self.updated = self.lab.now()

    def close(self, by="bob"):
        self._set_state("closed", by)

    def reopen(self, by="bob"):
        self._set_state("reopened", by)

    def _set_state(self, state, by):
        self.state, self.updated = state.removeprefix("re"), self.lab.now()
        self.closed_by = by if state == "closed" else None
        self.state_events.append((next(self.lab.ids), by, self.updated, state))


class FakeMergeRequest(FakeIssue):
    sign, folder = "!", "merge_requests"

    def __init__(self, project, title, author, branch, base=None, source=None, **more):
        self.branch, self.base = branch, base or project.default_branch
        self.source = source or project
        self.head = self.source.branches.get(branch) or self.source.commit(branch, title)
        super().__init__(project, project.merge_requests, title, author, **more)
        self.head_pipeline = self.merge_commit = self.merged_by = self.merged_at = None
        self.approvers, self.reviewers, self.versions = [], {}, [(self.head, self.created)]
        self.conflicts = self.behind = self.auto_merge = self.on_train = False
        self.squash = self.allow_collaboration = self.unchecked = False
        self.checking = False
        """Whether the check for conflicts has started and is taking its time."""
        self.blocker = None
        """Any other value for `detailed_merge_status`."""
        project.publish_head(self)

    @property
    def draft(self):
        return self.title.startswith("Draft:")

    def set_draft(self, draft, by="alice"):
        self.title = f"Draft: {self.title}" if draft else self.title.removeprefix("Draft:").strip()
        self.system_note(by, f"marked this merge request as **{'draft' if draft else 'ready'}**")
        self.updated = self.lab.now()

    def push(self, message="More work", *, force=False):
        parent = self.project.branches[self.base] if force else None
        return self.source.commit(self.branch, message, parent)

    def pushed(self, sha):
        """`head_pipeline` stays that of the old head until the new one has a pipeline."""
        self.head, self.updated = sha, self.lab.now()
        self.versions.append((sha, self.updated))
        self.system_note(self.author, f"added 1 commit\n\n<ul><li>{sha[:8]}</li></ul>")
        self.project.publish_head(self)
        for note in self.threads:
            if note.position and note.position["head_sha"] != sha:
                self._trace(note)

    def outdate(self, note):
        """The next push changes the line of this comment."""
        note.position["outdated"] = True

    def _trace(self, note):
        if not note.position.get("outdated"):
            note.position["head_sha"] = self.head
        elif not any(each.system for each in note.thread):
            text = f"changed this line in [version 2 of the diff]({self.url}/diffs)"
            note.reply(self.author, text, system=True)

    def pipeline(self, *, merged_result=False, **more):
        """One on merged results runs on a commit of GitLab's own, which is not the head."""
        sha, ref = self.head, f"refs/merge-requests/{self.iid}/head"
        if merged_result:
            parents = [self.project.branches[self.base], self.head]
            sha, ref = self.project.new_commit("Merge", parents), ref.replace("/head", "/merge")
        self.head_pipeline = FakePipeline(self.source, sha, ref, "merge_request_event", **more)
        return self.head_pipeline

    @property
    def current_pipeline(self):
        if pipeline := self.head_pipeline:
            merged = pipeline.ref.endswith(("/merge", "/train"))
            parents = self.project.commits[pipeline.sha].parents if merged else []
            return pipeline if self.head in (pipeline.sha, *parents) else None
        return None

    def inline(self, author, body, path="src/cache.py", line=12, start=None, removed=False):
        """With no line it is on the whole file."""
        side, other = ("old", "new") if removed else ("new", "old")

        def end(number):
            code = f"{hashlib.sha1(path.encode()).hexdigest()}_{number}_{number}"
            return {"line_code": code, "type": side, f"{side}_line": number, f"{other}_line": None}

        base = self.project.branches[self.base]
        position = {"base_sha": base, "start_sha": base, "head_sha": self.head}
        position |= {"old_path": path, "new_path": path, "position_type": "file"}
        if line:
            position |= {"position_type": "text", f"{side}_line": line, f"{other}_line": None}
            position["line_range"] = {"start": end(start or line), "end": end(line)}
        return self.comment(author, body, type="DiffNote", position=position)

    def start_thread(self, author, body):
        return self.comment(author, body, type="DiscussionNote")

    def request_review(self, login, by="alice"):
        self.reviewers[login] = "unreviewed"
        self.updated = self.lab.now()
        return self.system_note(by, f"requested review from @{login}")

    def approve(self, by="bob"):
        self.approvers.append(by)
        if by in self.reviewers:
            self.reviewers[by] = "approved"
        return self.system_note(by, "approved this merge request")

    def unapprove(self, by="bob"):
        self.approvers.remove(by)
        if by in self.reviewers:
            self.reviewers[by] = "unapproved"
        return self.system_note(by, "unapproved this merge request")

    def request_changes(self, by="bob", summary=""):
        """A review's summary is a comment like any other."""
        if summary:
            self.comment(by, summary)
        if by in self.approvers:
            self.approvers.remove(by)
        self.reviewers[by] = "requested_changes"
        return self.system_note(by, "requested changes")

    @property
    def unresolved(self):
        firsts = [note for note in self.threads if note.resolvable]
        return [n for n in firsts if not all(r.resolved_by for r in n.thread if r.resolvable)]

    @property
    def has_conflicts(self):
        return self.state == "opened" and (self.conflicts or self.project.conflicts(self))

    @property
    def known_conflicts(self):
        return self.has_conflicts and not (self.unchecked or self.checking)

    @property
    def merge_status(self):
        """It names one blocker, with CI last, and that only if the project requires it."""
        rules, pipeline = self.project, self.current_pipeline
        ci = pipeline.status if pipeline else None
        blockers = {
            "checking": self.unchecked or self.checking,
            "not_open": self.state != "opened",
            "draft_status": self.draft,
            "discussions_not_resolved": rules.needs_resolved_threads and self.unresolved,
            "not_approved": len(self.approvers) < rules.approvals_required,
            "requested_changes": rules.premium and "requested_changes" in self.reviewers.values(),
            "conflict": self.has_conflicts,
            "need_rebase": self.behind and rules.merge_method != "merge",
            self.blocker: self.blocker,
            "ci_still_running": rules.needs_green_pipeline and ci in ACTIVE,
            "ci_must_pass": rules.needs_green_pipeline and ci != "success",
        }
        return next((name for name, holds in blockers.items() if holds), "mergeable")

    def merge(self, by="bob"):
        """A fast-forward makes no merge commit."""
        commit = self.project.land(self)
        self.merge_commit = None if self.project.merge_method == "ff" else commit
        self.merged_by, self.merged_at = by, self.lab.now()
        self.auto_merge = self.on_train = False
        self._set_state("merged", by)
        return commit

    def join_train(self, by="alice"):
        self.auto_merge = self.on_train = True
        self.system_note(by, "started a merge train")
        self.updated = self.lab.now()
        pipeline = self.pipeline(merged_result=True)
        pipeline.ref = f"refs/merge-requests/{self.iid}/train"
        return pipeline

    def drop_from_train(self, reason="the pipeline did not succeed", by="alice"):
        self.auto_merge = self.on_train = False
        more = f"[Learn more]({self.lab.web}/help/ci/pipelines/merge_trains)."
        text = f"removed this merge request from the merge train because {reason}. {more}"
        self.system_note(by, text)
        self.updated = self.lab.now()

    def set_auto_merge(self, by="alice"):
        self.auto_merge, self.updated = True, self.lab.now()
        self.system_note(
            by, f"enabled an automatic merge when all merge checks for {self.head} pass"
        )

    def abort_auto_merge(self, reason, by="alice"):
        self.auto_merge, self.updated = False, self.lab.now()
        self.system_note(by, f"aborted the automatic merge because {reason}")
