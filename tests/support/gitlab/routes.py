"""The REST endpoints, under the paths that GitLab's own client has for them."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from tests.support.gitlab import entities
from tests.support.gitlab.projects import DEVELOPER

ROUTES = []


@dataclass
class GitLabAnswer(Exception):
    """Raise it to answer with more than a body. A list is paged."""

    status: int
    body: Any = b""
    headers: dict = field(default_factory=dict)


def refuse(status, message):
    return GitLabAnswer(status, {"message": message})


def one(found, kind=""):
    for each in found:
        return each
    raise refuse(404, f"404 {kind} Not Found" if kind else "404 Not found")


@dataclass
class GitLabCall:
    lab: Any
    viewer: str | None
    given: dict
    """The query and the body together, as GitLab takes a parameter from either."""
    project: Any = None
    item: Any = None

    def signed_in(self):
        if not self.viewer:
            raise refuse(401, "401 Unauthorized")
        return self.viewer

    def is_true(self, name):
        return self.given.get(name) in (True, "true")


def route(method, *paths):
    """`%s` and `%d` are parameters, and `ITEMS` is both issues and merge requests."""

    def add(answer):
        for path in paths:
            kinds = ("issues", "merge_requests") if "ITEMS" in path else ("",)
            for each in (path.replace("ITEMS", kind) for kind in kinds):
                pattern = re.compile(each.replace("%s", "([^/]+)").replace("%d", r"(\d+)"))
                ROUTES.append((method, each, pattern, answer))

    return add


PROJECT = "projects/%s"
ITEM = f"{PROJECT}/ITEMS/%d"
REQUEST = f"{PROJECT}/merge_requests/%d"


@route("GET", "user")
def _(call):
    return entities.user(call.lab, call.signed_in())


@route("GET", "users")
def _(call):
    return [entities.user(call.lab, call.given["username"])]


@route("GET", "todos")
def _(call):
    wanted = (call.signed_in(), call.given.get("state", "pending"))
    return [
        entities.todo(todo)
        for todo in reversed(call.lab.todos)
        if (todo.login, todo.state) == wanted
        if call.given.get("action") in (None, todo.action)
        if str(call.given.get("project_id", todo.item.project.id)) == str(todo.item.project.id)
    ]


@route("GET", PROJECT)
def _(call):
    level = call.project.members.get(call.viewer)
    access = {"project_access": level and {"access_level": level}, "group_access": None}
    return entities.project(call.project) | {"permissions": access}


@route("GET", f"{PROJECT}/members/all/%d")
def _(call, number):
    call.signed_in()
    login = one(name for name in call.project.members if call.lab.user_id(name) == int(number))
    return entities.user(call.lab, login) | {"access_level": call.project.members[login]}


@route("GET", f"{PROJECT}/labels")
def _(call):
    return [{"name": name} for name in sorted(call.project.labels)]


def _in_group(call, group):
    inside = [it for it in call.lab.visible(call.viewer) if it.path.startswith(f"{group}/")]
    return one(inside, "Group") and inside


@route("GET", "groups/%s/labels")
def _(call, group):
    return [{"name": name} for it in _in_group(call, group) for name in sorted(it.labels)]


def _search(call, projects, kind):
    """GitLab ignores a parameter that it does not know."""
    given = call.given
    if not call.project and given.get("scope", "created_by_me") == "created_by_me":
        given = {"author_username": call.signed_in(), **given}
    tests = {
        "iids": lambda it, value: str(it.iid) in value.split(","),
        "updated_after": lambda it, value: it.updated >= datetime.fromisoformat(value).timestamp(),
        "state": lambda it, value: value in ("all", it.state),
        "labels": lambda it, value: set(value.split(",")) <= set(it.labels),
        "author_username": lambda it, value: it.author == value,
        "assignee_username": lambda it, value: value in it.assignees,
        "reviewer_username": lambda it, value: value in getattr(it, "reviewers", [value]),
        "source_branch": lambda it, value: it.branch == value,
        "search": lambda it, value: value.lower().strip('"') in f"{it.title} {it.body}".lower(),
    }
    found = [
        it
        for project in projects
        for it in getattr(project, kind)
        if all(test(it, given[name]) for name, test in tests.items() if name in given)
    ]
    listed = [entities.item(it) for it in sorted(found, key=lambda it: -it.id)]
    for it in found if call.is_true("with_merge_status_recheck") else ():
        it.unchecked = False
    return listed


def _lists(kind):
    @route("GET", f"{PROJECT}/{kind}")
    def _(call):
        return _search(call, [call.project], kind)

    @route("GET", kind)
    def _(call):
        return _search(call, call.lab.visible(call.viewer), kind)

    @route("GET", f"groups/%s/{kind}")
    def _(call, group):
        call.given.setdefault("scope", "all")
        return _search(call, _in_group(call, group), kind)


_lists("issues")
_lists("merge_requests")


def _whole(call):
    it = call.item
    return entities.merge_request(it, call.viewer) if it.sign == "!" else entities.issue(it)


@route("GET", ITEM)
def _(call):
    """Reading one merge request starts the check that its status was waiting for."""
    found, call.item.unchecked = _whole(call), False
    return found


@route("POST", f"{PROJECT}/merge_requests")
def _(call):
    given, author = call.given, call.signed_in()
    for other in call.project.merge_requests:
        if (other.branch, other.state) == (given["source_branch"], "opened"):
            said = f"Another open merge request already exists for this source branch: !{other.iid}"
            raise refuse(409, [said])
    more = {"base": given["target_branch"], "body": given.get("description") or ""}
    call.item = call.project.merge_request(given["title"], author, given["source_branch"], **more)
    raise GitLabAnswer(201, _whole(call))


@route("PUT", ITEM)
def _(call):
    it, given, viewer = call.item, call.given, call.signed_in()
    if event := given.get("state_event"):
        getattr(it, event)(viewer)
    if (title := given.get("title")) and title != it.title:
        if it.sign == "!" and title.startswith("Draft:") != it.draft:
            it.set_draft(not it.draft, viewer)
        else:
            it.edit(viewer, title)
    for action in ("add", "remove"):
        for name in filter(None, (given.get(f"{action}_labels") or "").split(",")):
            it.label(name, viewer, action)
    for login, number in list(call.lab.users.items()):
        if number in (given.get("assignee_ids") or ()) and login not in it.assignees:
            it.assign(login, viewer)
    if base := given.get("target_branch"):
        it.base, it.updated = base, call.lab.now()
    return _whole(call)


@route("GET", f"{ITEM}/discussions")
def _(call):
    """What the viewer may not read is taken out after paging."""
    call.signed_in()
    return [None if each.unreadable else entities.discussion(each) for each in call.item.threads]


@route("GET", f"{ITEM}/notes")
def _(call):
    call.signed_in()
    return [entities.note(each) for each in reversed(call.item.notes)]


def _post(call, write):
    """A text that was all commands makes no note."""
    author = call.signed_in()
    if not call.given.get("body", "").strip():
        raise refuse(400, '400 Bad request - Note {:note=>["can\'t be blank"]}')
    if not (text := call.item.run_quick_actions(author, call.given["body"])):
        raise GitLabAnswer(202, {"commands_changes": {}, "summary": ["Commands applied"]})
    for todo in call.lab.todos:
        if (todo.login, todo.item) == (author, call.item):
            todo.state = "done"
    raise GitLabAnswer(201, entities.note(write(author, text)))


def _thread(call, discussion):
    return one((each for each in call.item.threads if each.discussion == discussion), "Discussion")


@route("POST", f"{ITEM}/notes")
def _(call):
    _post(call, call.item.comment)


@route("POST", f"{ITEM}/discussions/%s/notes")
def _(call, discussion):
    if (first := _thread(call, discussion)).system:
        raise refuse(400, "400 Bad request - Discussion can not be replied to.")
    _post(call, first.reply)


@route("PUT", f"{ITEM}/discussions/%s")
def _(call, discussion):
    first, viewer = _thread(call, discussion), call.signed_in()
    may = call.project.members.get(viewer, 0) >= DEVELOPER or viewer == call.item.author
    if not (first.resolvable and may):
        raise refuse(403, "403 Forbidden")
    first.resolve(viewer if call.is_true("resolved") else None)
    return entities.discussion(first)


def _event(call, number, login, at):
    who = entities.user(call.lab, login)
    return {"id": number, "user": who, "created_at": entities.moment(at)}


@route("GET", f"{ITEM}/resource_label_events")
def _(call):
    return [
        _event(call, *event) | {"label": {"name": name}, "action": action}
        for *event, name, action in call.item.label_events
    ]


@route("GET", f"{ITEM}/resource_state_events")
def _(call):
    return [_event(call, *event) | {"state": state} for *event, state in call.item.state_events]


@route("GET", f"{REQUEST}/approvals")
def _(call):
    """Only the paid tiers say how many are needed."""
    given, needed = call.item.approvers, call.project.approvals_required
    counts = {"approvals_required": needed, "approvals_left": max(needed - len(given), 0)}
    found = {"approved_by": [{"user": entities.user(call.lab, each)} for each in given]}
    return found | (counts if call.project.premium else {})


@route("GET", f"{REQUEST}/versions")
def _(call):
    versions = reversed(call.item.versions)
    return [{"head_commit_sha": sha, "created_at": entities.moment(at)} for sha, at in versions]


@route("GET", f"{REQUEST}/reviewers")
def _(call):
    """The user's `state` is the account's. The outer one is the review's."""
    states = call.item.reviewers.items()
    return [{"user": entities.user(call.lab, login), "state": state} for login, state in states]


def _check_merge(call):
    if call.project.members.get(call.viewer, 0) < call.project.mergers:
        raise refuse(401, "401 Unauthorized")
    if call.given.get("sha", call.item.head) != call.item.head:
        raise refuse(409, f"SHA does not match HEAD of source branch: {call.item.head}")


@route("PUT", f"{REQUEST}/merge")
def _(call):
    """It goes past a merge train, and past a red pipeline unless the project forbids that."""
    _check_merge(call)
    it, pipeline = call.item, call.item.current_pipeline
    later = call.is_true("auto_merge") or call.is_true("merge_when_pipeline_succeeds")
    if later and pipeline and pipeline.status == "running":
        it.set_auto_merge(call.viewer)
    elif it.merge_status != "mergeable":
        raise refuse(405, "405 Method Not Allowed")
    elif call.project.squash_option == "always" and not (call.is_true("squash") or it.squash):
        raise refuse(422, "Branch cannot be merged")
    else:
        it.squash = it.squash or call.is_true("squash")
        it.merge(call.viewer)
    return _whole(call)


@route("POST", f"{PROJECT}/merge_trains/merge_requests/%d")
def _(call):
    if not call.project.merge_trains:
        raise refuse(403, "403 Forbidden")
    _check_merge(call)
    if call.item.auto_merge:
        raise refuse(409, "Merge request is already set to Auto-Merge")
    if call.item.merge_status != "mergeable":
        raise refuse(400, "Failed to merge")
    call.item.join_train(call.viewer)
    raise GitLabAnswer(201, [{"id": call.item.id, "status": "idle"}])


@route("GET", f"{PROJECT}/pipelines")
def _(call):
    """Child pipelines are left out."""
    return [
        entities.pipeline(it)
        for it in call.project.pipelines[:: 1 if call.given.get("sort") == "asc" else -1]
        if it.source != "parent_pipeline"
        if all(call.given.get(name) in (None, getattr(it, name)) for name in ("sha", "ref"))
    ]


@route("GET", f"{REQUEST}/pipelines")
def _(call):
    ours = f"refs/merge-requests/{call.item.iid}/"
    every = reversed(call.item.source.pipelines)
    return [entities.pipeline(it) for it in every if it.ref.startswith(ours)]


def _pipeline(call, number):
    return one(each for each in call.project.pipelines if each.id == int(number))


def _job(call, number):
    return one(job for it in call.project.pipelines for job in it.attempts if job.id == int(number))


@route("GET", f"{PROJECT}/pipelines/%d")
def _(call, number):
    found = _pipeline(call, number)
    return entities.pipeline(found) | {"yaml_errors": found.yaml_errors}


@route("GET", f"{PROJECT}/pipelines/%d/jobs")
def _(call, number):
    found = _pipeline(call, number)
    jobs = found.attempts if call.is_true("include_retried") else found.jobs
    return [entities.job(each) for each in reversed(jobs) if each.kind == "job"]


@route("GET", f"{PROJECT}/pipelines/%d/bridges")
def _(call, number):
    return [entities.job(each) for each in _pipeline(call, number).jobs if each.kind == "bridge"]


@route("POST", f"{PROJECT}/pipelines/%d/retry")
def _(call, number):
    found = _pipeline(call, number)
    for job in found.jobs:
        if job.status in ("failed", "canceled"):
            job.retry()
    raise GitLabAnswer(201, entities.pipeline(found))


@route("GET", f"{PROJECT}/jobs/%d")
def _(call, number):
    return entities.job(_job(call, number))


@route("GET", f"{PROJECT}/jobs/%d/trace")
def _(call, number):
    job = _job(call, number)
    if call.lab.traces_elsewhere:
        raise GitLabAnswer(302, headers={"location": f"{call.lab.storage_url}/traces/{job.id}"})
    raise GitLabAnswer(200, job.trace, {"content-type": "text/plain"})


def _commit(call, name):
    sha = call.project.branches.get(name, name)
    return one((it for it in call.project.commits.values() if it.sha == sha), "Commit")


@route("GET", f"{PROJECT}/repository/commits/%s/statuses")
def _(call, sha):
    """Jobs, bridges and other services' statuses look alike here."""
    call.signed_in()
    wanted = call.given.get("pipeline_id")
    pipelines = [it for it in call.project.pipelines if it.sha == sha]
    jobs = (job for it in pipelines if wanted in (None, str(it.id)) for job in it.jobs)
    return [entities.commit_status(job) for job in jobs]


@route("GET", f"{PROJECT}/repository/commits/%s")
def _(call, name):
    return entities.commit(call.project, _commit(call, name))


@route("GET", f"{PROJECT}/repository/commits")
def _(call):
    """An unknown branch is no error."""
    project, name = call.project, call.given.get("ref_name", call.project.default_branch)
    sha = project.branches.get(name, name)
    return [
        entities.commit(project, it)
        for it in (project.history(sha) if sha in project.commits else ())
    ]


@route("GET", f"{PROJECT}/repository/compare")
def _(call):
    old, new = (call.project.history(_commit(call, call.given[end]).sha) for end in ("from", "to"))
    return {"commits": [entities.commit(call.project, it) for it in reversed(new) if it not in old]}
