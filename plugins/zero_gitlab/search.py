"""Searches by GitLab's lists of issues, merge requests and to-dos."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from urllib.parse import quote, urlencode

import msgspec

from zero_gitlab.client import GitLabClient, project_path
from zero_gitlab.models import GitLabItem, GitLabLabel, GitLabTodo, GitLabUser
from zero_hub.api import InvalidInput, forges
from zero_hub.api.forges import SearchTarget

_FILTERS = {
    "author": "author_username",
    "assignee": "assignee_username",
    "review-requested": "reviewer_username",
}
_STATES = {"open": "opened", "closed": "closed", "merged": "merged"}
_OF_MERGE_REQUESTS = ("review-requested", "base", "head", "draft")
_IN_LINKS = {
    **{parameter: qualifier for qualifier, parameter in _FILTERS.items()},
    "label_name": "label",
    "target_branch": "base",
    "target_branches": "base",
    "source_branch": "head",
}
_ONLY_THE_VIEW = ("sort", "first_page_size", "page", "page_after", "utf8", "show")
_LIST_LINK = re.compile(
    r"(?:groups/(?P<group>.+)/-|(?P<repo>.+)/-|dashboard)/(?P<kind>issues|work_items|merge_requests)"
)
_LABELS_SECONDS = 300


async def search(api: GitLabClient, target: SearchTarget) -> list[GitLabItem]:
    """GitLab ignores a filter that it does not know, so each result is checked here."""
    if unknown := {v for vs in target.values("is") for v in vs} - {*_STATES, "issue", "pr"}:
        hint = "Use is:open, is:closed, is:merged, is:issue or is:mr."
        raise InvalidInput(f"GitLab's search has no `is:{min(unknown)}`.", hint)
    read = _mentions if target.values("mentions") else _listed
    found = {item.node: item for item in await read(api, target) if _matches(target, item)}
    return sorted(found.values(), key=lambda item: item.created_at)


async def label_names(api: GitLabClient, root: str) -> list[str]:
    more = "?include_descendant_groups=true&only_group_labels=false" if "/groups/" in root else ""
    return [each.name for each in await api.get_all(f"{root}/labels{more}", GitLabLabel)]


def search_of_link(path: str, query: Mapping[str, list[str]]) -> str | None:
    """A filter that was dropped would start tasks on more than the person saw, so none is."""
    if path == "dashboard/todos":
        return "mentions:@me"
    if not (found := _LIST_LINK.fullmatch(path)):
        return None
    terms = [found["repo"] or "", f"group:{found['group']}" if found["group"] else ""]
    terms.append("is:pr" if found["kind"] == "merge_requests" else "is:issue")
    for parameter, values in query.items():
        how, name = re.findall(r"^(?:(not|or)\[)?(\w*)", parameter)[0]
        quoted = [f'"{each}"' for each in values]
        special = {"none", "any"} & {each.lower() for each in values}
        if name == "state" and values[0] in (*_STATES.values(), "all"):
            states = [word for word, state in _STATES.items() if values[0] == state]
            terms += [f"is:{word}" for word in states]
        elif name == "search":
            terms += quoted
        elif name == "draft":
            terms.append(f"draft:{'true' if values[0] == 'yes' else 'false'}")
        elif name in _IN_LINKS and not special:
            listed = [",".join(quoted)] if how == "or" else quoted
            terms += [f"{'-' if how == 'not' else ''}{_IN_LINKS[name]}:{each}" for each in listed]
        elif name not in _ONLY_THE_VIEW and (name, values) != ("scope", ["all"]):
            raise InvalidInput(
                f"That list is filtered by `{parameter}={values[0]}`, which cannot be followed.",
                "Filter by label, author, assignee, reviewer, branch or words.",
            )
    return " ".join(filter(None, terms))


async def _listed(api: GitLabClient, target: SearchTarget) -> list[GitLabItem]:
    root = project_path(target.repo) if target.repo else ""
    if not root and (groups := target.values("group")):
        root = f"/groups/{quote(groups[0][0], safe='')}"
    states = (state for word, state in _STATES.items() if f"is:{word}" in target.terms)
    given = {"scope": "all", "state": next(states, "all")}
    given |= {
        parameter: values[0]
        for qualifier, parameter in _FILTERS.items()
        for values in target.values(qualifier)
        if len(values) == 1
    }
    if not (root or given.keys() & _FILTERS.values()):
        raise InvalidInput(
            f"That would search all of {api.host}.",
            "Name a project, a `group:`, or one `author:`, `assignee:` or `review-requested:`.",
        )
    if target.words:
        given["search"] = " ".join(target.words)
    queries = [given]
    if root and (labels := target.values("label")):
        # The filter minds letter case, and several labels in it must all be there.
        known = await api.keep(f"{root}/labels", _LABELS_SECONDS, partial(label_names, api, root))
        spelt = ([each for each in known if each.lower() == name] or [name] for name in labels[0])
        queries = [given | {"labels": name} for names in spelt for name in names]
    found = []
    for kind in _kinds(target):
        for query in queries:
            path = f"{root}/{kind}?{urlencode(query)}"
            items = await api.get_all(path, GitLabItem, forges.MOST_MATCHES)
            forges.check_match_count(len(items))
            found += items
    return found


async def _mentions(api: GitLabClient, target: SearchTarget) -> list[GitLabItem]:
    """Each mention makes a to-do, which is done as soon as its user writes there."""
    if target.values("mentions") != [(await api.viewer(),)]:
        raise InvalidInput("GitLab lists only your own mentions.", "Use mentions:@me.")
    path = "/todos?per_page=100"
    if target.repo:
        path += f"&project_id={(await api.project(target.repo)).id}"
    return [
        msgspec.json.decode(todo.target, type=GitLabItem)
        for state in ("pending", "done")
        for action in ("mentioned", "directly_addressed")
        for todo in await api.get(f"{path}&state={state}&action={action}", list[GitLabTodo])
        if todo.project and todo.target_type in ("Issue", "WorkItem", "MergeRequest")
    ]


def _kinds(target: SearchTarget) -> list[str]:
    if "is:issue" in target.terms:
        return ["issues"]
    named = {"is:pr", "is:merged"}.intersection(target.terms)
    if named or any(map(target.values, _OF_MERGE_REQUESTS)):
        return ["merge_requests"]
    return ["issues", "merge_requests"]


def _matches(target: SearchTarget, item: GitLabItem) -> bool:
    def logins(users: Iterable[GitLabUser | None] | None) -> list[str]:
        return [each.username for each in users or () if each]

    parts, text = item.repo.split("/"), f"{item.title}\n{item.description}".lower()
    state = {"opened": "open", "locked": "open"}.get(item.state, item.state)
    has = {
        "is": [state, "pr" if item.source_branch else "issue"],
        "label": item.labels,
        "author": logins([item.author]),
        "assignee": logins(item.assignees),
        "review-requested": logins(item.reviewers),
        "base": [item.target_branch],
        "head": [item.source_branch],
        "draft": [str(item.draft)],
        "group": ["/".join(parts[:n]) for n in range(1, len(parts))],
    }
    worded = all(word.strip('"') in text for word in target.words)
    return worded and all(target.allows(qualifier, found) for qualifier, found in has.items())
