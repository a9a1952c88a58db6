"""Searches, and the links to lists that Gitea's pages have."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode

from zero_gitea.models import GiteaIssue, GiteaNamed, GiteaUser
from zero_hub.api import InvalidInput, forges
from zero_hub.api.forges import ForgeClient, SearchTarget

_OF_ANYONE = {"assignee": "assigned_by", "author": "created_by", "mentions": "mentioned_by"}
"""The filters of a repository's list."""
_OF_VIEWER = {
    "assignee": "assigned",
    "author": "created",
    "mentions": "mentioned",
    "review-requested": "review_requested",
}
"""Those of the search across repositories."""
_UNANSWERABLE = re.compile(
    r"-(?!label:|assignee:|author:)[a-z-]+:.+|is:(?!(?:open|closed|pr|issue)$).*"
    r"|(?:mentions|review-requested|org|user):.*,.*"
)
_VIEWS = {"assigned": "assignee", "created_by": "author", "mentioned": "mentions"}
_LIST_LINK = re.compile(r"(?:org/([\w.-]+)/|([\w.-]+/[\w.-]+)/)?(issues|pulls)")


@dataclass
class GiteaSearch:
    api: ForgeClient
    _labels: dict[str, dict[str, tuple[str, bool]]] = field(default_factory=dict)
    """For each repository, each label's own spelling and whether it is the organisation's."""

    async def matches(self, target: SearchTarget) -> list[GiteaIssue]:
        """Gitea ignores a label that it does not know or that is miscased, and lists everything.

        So labels are asked for as the repository spells them, and each result is checked.
        """
        if odd := next(filter(_UNANSWERABLE.fullmatch, target.terms), None):
            raise InvalidInput(f"Gitea cannot search by `{odd}`.", "Leave it out.")
        wanted = target.values("label")[0] if target.repo and target.values("label") else ()
        if not self._labels.get(target.repo, {}).keys() >= set(wanted):
            await self.labels(target.repo)
        known = self._labels.get(target.repo, {})
        found: dict[str, GiteaIssue] = {}
        for label, shared in [known[n] for n in wanted if n in known] if wanted else [("", False)]:
            path = await self._path(target, label, across=shared)
            listed = await self.api.get_all(path, GiteaIssue, forges.MOST_MATCHES)
            if label and any(label not in _names(each.labels) for each in listed):
                self._labels.pop(target.repo, None)  # It has been renamed.
            else:
                forges.check_match_count(len(listed))
            found |= {each.node: each for each in listed if _is_match(target, each)}
        return sorted(found.values(), key=lambda each: (each.created_at, each.number))

    async def labels(self, repo: str) -> list[GiteaNamed]:
        own, shared = await self.api.get_all(f"/repos/{repo}/labels", GiteaNamed), []
        with forges.if_visible():  # Its owner may be a person.
            shared = await self.api.get_all(f"/orgs/{repo.partition('/')[0]}/labels", GiteaNamed)
        self._labels[repo] = {e.name.lower(): (e.name, e in shared) for e in (*shared, *own)}
        return own + shared

    async def of_link(self, path: str, query: Mapping[str, list[str]]) -> str | None:
        if not (link := _LIST_LINK.fullmatch(path)):
            return None
        asked = {name: values[0] for name, values in query.items() if values[0] != "0"}
        view, repo = asked.pop("type", "all"), link[2] or ""
        terms = [repo, "is:pr" if link[3] == "pulls" else "is:issue", asked.pop("q", "")]
        terms += [f"org:{link[1]}"] if link[1] else []
        terms += ["is:closed"] if asked.pop("state", "") == "closed" else []
        if view not in ("all", "your_repositories"):
            terms.append(f"{_VIEWS.get(view, view.replace('_', '-'))}:@me")
        if repo and "labels" in asked:
            names = {str(each.id): each.name for each in await self.labels(repo)}
            for number in asked.pop("labels").split(","):
                if (name := names.get(number.lstrip("-"))) is None:
                    raise InvalidInput(f"{repo} has no label {number}.", "Copy the link again.")
                terms.append(f'{"-" if number.startswith("-") else ""}label:"{name}"')
        for option, qualifier in (("assignee", "assignee"), ("poster", "author")):
            if asked.get(option, "-")[0] not in "-(":  # Those mean nobody, or anybody.
                terms.append(f"{qualifier}:{await self._login(asked.pop(option))}")
        if rest := sorted(asked.keys() - {"sort", "page", "fuzzy", "archived_labels"}):
            raise InvalidInput(f"A list cannot be followed by its {rest[0]}.", "Filter by a label.")
        return " ".join(filter(None, terms))

    async def _login(self, named: str) -> str:
        if not named.isdecimal():
            return named
        found = await self.api.get(f"/users/search?uid={named}", dict[str, list[GiteaUser] | bool])
        if not isinstance(users := found.get("data"), list) or not users:
            raise InvalidInput(f"{self.api.host} has no user {named}.", "Copy the link again.")
        return users[0].login

    async def _path(self, target: SearchTarget, label: str, *, across: bool) -> str:
        """Only the search across repositories knows of reviews, and of an organisation's labels."""
        kind = (
            "pulls" if "is:pr" in target.terms else "issues" if "is:issue" in target.terms else ""
        )
        state = "closed" if "is:closed" in target.terms else "open"
        asked = {"state": state, "type": kind, "labels": label, "q": " ".join(target.words)}
        people = {q: any_of[0] for q in _OF_VIEWER for any_of in target.values(q) if not any_of[1:]}
        if target.repo and not (across or "review-requested" in people):
            path = f"/repos/{target.repo}/issues"
            asked |= {_OF_ANYONE[qualifier]: login for qualifier, login in people.items()}
        else:
            path, viewer = "/repos/issues/search", await self.api.viewer()
            mine = {_OF_VIEWER[q]: "true" for q, login in people.items() if login == viewer}
            if odd := [
                q for q in ("mentions", "review-requested") if people.get(q, viewer) != viewer
            ]:
                raise InvalidInput(f"Here Gitea takes only `{odd[0]}:@me`.", "Use that.")
            owners = [each[0] for q in ("org", "user") for each in target.values(q)]
            asked |= {"owner": target.repo.partition("/")[0] or "".join(owners[:1]), **mine}
            if not (asked["owner"] or mine):
                raise InvalidInput(
                    f"That would search all of {target.host}.",
                    "Name a repository, or add `org:NAME` or a term such as `assignee:@me`.",
                )
        return f"{path}?{urlencode({name: value for name, value in asked.items() if value})}"


def _is_match(target: SearchTarget, issue: GiteaIssue) -> bool:
    return (
        target.repo in ("", issue.repository.full_name.lower())
        and target.allows("label", _names(issue.labels))
        and target.allows("assignee", (user.login for user in issue.assignees or ()))
        and target.allows("author", [issue.login])
    )


def _names(labels: Sequence[GiteaNamed] | None) -> list[str]:
    return [label.name for label in labels or ()]
