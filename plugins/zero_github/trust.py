"""Decides whether an author is trusted, or their text must be held."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any
from urllib.parse import quote

from zero_github.client.api import GitHubApi
from zero_github.client.models import (
    AuthoredText,
    RestIssue,
    RestPull,
    RestRepository,
    RestRole,
    RestUser,
    nodes_of,
)
from zero_github.settings import GitHubSettings
from zero_hub.api import Context, ZeroError
from zero_hub.api.forges import ApiRefusal, AuthorTrust, SeenItem

_TRUSTED_ASSOCIATIONS = ("OWNER", "MEMBER", "COLLABORATOR")
_REMEMBER_SECONDS = 3600
_MERGER_SECONDS = 90 * 86400
"""Whoever merged longer ago may have left the project."""
MAINTAINERS = """query Maintainers($id: ID!) { node(id: $id) {
  ... on PullRequest { reviews(last: 100) { ...Reviews } repository { ...Merged } }
  ... on Issue { repository { ...Merged } } } }
fragment Merged on Repository {
  pullRequests(states: MERGED, first: 20, orderBy: {field: UPDATED_AT, direction: DESC}) {
    nodes { mergedAt mergedBy { __typename login } reviews(last: 10) { ...Reviews } } } }
fragment Reviews on PullRequestReviewConnection {
  nodes { authorCanPushToRepository author { __typename login } } }"""


class TrustRules:
    def __init__(self, api: GitHubApi, ctx: Context) -> None:
        self._api = api
        self._ctx = ctx
        self._answers: dict[str, bool] = {}
        self._maintainers: set[tuple[str, str]] = set()
        """Repositories and logins, in lower case."""
        self._searched: set[str] = set()
        """The repositories whose maintainers have been looked for."""
        self._since = 0.0

    @property
    def muted(self) -> tuple[str, ...]:
        return self._ctx.settings(GitHubSettings).mute

    async def authors(
        self, texts: Sequence[AuthoredText], item: SeenItem, outsiders: Collection[str] = ()
    ) -> dict[str, AuthorTrust]:
        """The trust of each text's author. Before any is held, signs of a maintainer are sought.

        `outsiders` are those who have written on the item and may be strangers.
        """
        repo, private = item.repo, item.private
        others = [AuthoredText(user=RestUser(login)) for login in outsiders]
        others = others if any(map(_is_app, texts)) else []
        trusted = [await self.is_trusted(text, repo, private) for text in (*texts, *others)]
        if self._api.token and not all(trusted):
            await self._find_maintainers(repo, item.node)
        exposed = not item.trusted
        for other in others:
            exposed = exposed or not await self.is_trusted(other, repo, private)
        return {t.login: await self.author(t, repo, private, exposed=exposed) for t in texts}

    async def author(
        self, text: AuthoredText, repo: str, private: bool | None, *, exposed: bool = False
    ) -> AuthorTrust:
        trusted = await self.is_trusted(text, repo, private, exposed=exposed)
        return AuthorTrust(trusted, trusted and text.login.lower() == await self._api.viewer())

    async def is_trusted(
        self, text: AuthoredText, repo: str, private: bool | None, *, exposed: bool = False
    ) -> bool:
        """Tests that need no request come first. `private` is None if it is not known yet.

        An app that is `exposed` to a stranger's words may repeat them. So may any issue of its.
        """
        exposed = exposed or (isinstance(text, RestIssue) and not isinstance(text, RestPull))
        listed = self._ctx.settings(GitHubSettings).trusted
        user = text.user
        if abs(self._ctx.now() - self._since) > _REMEMBER_SECONDS:
            self._answers, self._since = {}, self._ctx.now()
            self._maintainers, self._searched = set(), set()
        if private or text.author_association in _TRUSTED_ASSOCIATIONS:
            return True
        if user and (
            (_is_app(text) and not exposed)
            or (repo, user.login.lower()) in self._maintainers
            or user.login.lower() in (login.lower().lstrip("@") for login in listed)
            or user.login.lower() == await self._api.viewer()
        ):
            return True
        if not self._api.token:
            return False
        if private is None and await self._ask(f"/repos/{repo}"):
            return True
        if _is_app(text):  # It has no role to ask for.
            return False
        if isinstance(text, RestIssue) and repo not in self._searched:
            await self._find_maintainers(repo, text.node_id)
            return await self.is_trusted(text, repo, private)
        # A member whose membership is private is labelled CONTRIBUTOR or NONE, like anyone.
        return user is not None and await self._ask(
            f"/repos/{repo}/collaborators/{quote(user.login, safe='')}/permission", role=True
        )

    async def _find_maintainers(self, repo: str, node: str) -> None:
        """Asking for a role takes push access, and these signs take none."""
        with contextlib.suppress(ZeroError):  # the text is then held, and nothing is lost
            data, _ = await self._api.graphql(MAINTAINERS, id=node)
            found = _writers(data.get("node") or {}, self._ctx.now())
            # Here an app has no `[bot]`, so its name could be that of some user.
            logins = (each["login"] for each in found if each and each["__typename"] == "User")
            self._maintainers |= {(repo, login.lower()) for login in logins}
        self._searched.add(repo)

    async def _ask(self, path: str, *, role: bool = False) -> bool:
        if (yes := self._answers.get(path)) is None:
            try:
                if role:
                    found = await self._api.get(path, RestRole)
                    # Everyone may read a public repository, so that alone earns no trust.
                    yes = found.permission in ("admin", "write") or found.role_name == "triage"
                else:
                    yes = (await self._api.get(path, RestRepository)).private
            except ApiRefusal as refusal:
                if refusal.status == 401:
                    raise
                yes = False
            self._answers[path] = yes
        return yes


def may_be_stranger(text: AuthoredText) -> bool:
    return not (_is_app(text) or text.author_association in _TRUSTED_ASSOCIATIONS)


def _is_app(text: AuthoredText) -> bool:
    return text.user is not None and text.user.type == "Bot"


def _writers(node: Any, now: float) -> Iterator[Any]:
    """Reviewers who can push, and those who merged lately unless a review shows they cannot."""
    merged = nodes_of((node.get("repository") or {}).get("pullRequests"))
    reviews = [review for pull in (node, *merged) for review in nodes_of(pull.get("reviews"))]
    yield from (review["author"] for review in reviews if review["authorCanPushToRepository"])
    reviewers = [review["author"] for review in reviews]
    for pull in merged:
        at = datetime.fromisoformat(pull["mergedAt"]).timestamp() if pull["mergedAt"] else 0
        if now < at + _MERGER_SECONDS and pull["mergedBy"] not in reviewers:
            yield pull["mergedBy"]
