"""Asks who labelled, assigned or mentioned on the items that a search found, and what they said."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from zero_github.client.hosts import GitHubHost
from zero_github.client.models import AuthoredText, RestUser, nodes_of
from zero_hub.api import TryLater, one_line
from zero_hub.api.forges import (
    ANYONE,
    ActionKind,
    AuthorTrust,
    ItemAction,
    ItemTarget,
    ListedItem,
    SearchTarget,
    TextVersion,
    mentioned_in,
    visible,
)

_IN_A_QUERY = 20
_BY = "id createdAt actor { __typename login }"
_EVENTS = f"""__typename ... on LabeledEvent {{ {_BY} label {{ name }} }}
  ... on AssignedEvent {{ {_BY} assignee {{ ... on Actor {{ login }} }} }}
  ... on ReopenedEvent {{ {_BY} }} ... on RenamedTitleEvent {{ createdAt previousTitle }}"""
_KINDS = "LABELED_EVENT, ASSIGNED_EVENT, REOPENED_EVENT, RENAMED_TITLE_EVENT"
_FIELDS = """id url number title closed lastEditedAt ...Said
  repository { nameWithOwner isPrivate } labels(first: 100) { nodes { name } }
  userContentEdits(first: 20) { nodes { editedAt deletedAt diff } }
  comments(last: 100) @include(if: $comments) { nodes { url ...Said } }"""
DETAILS = f"""query Listed($ids: [ID!]!, $comments: Boolean!) {{ nodes(ids: $ids) {{ __typename
  ... on Issue {{ {_FIELDS}
    timelineItems(last: 100, itemTypes: [{_KINDS}]) {{ nodes {{ {_EVENTS} }} }} }}
  ... on PullRequest {{ {_FIELDS}
    timelineItems(last: 100, itemTypes: [{_KINDS}, REVIEW_REQUESTED_EVENT]) {{ nodes {{ {_EVENTS}
      ... on ReviewRequestedEvent {{ {_BY} requestedReviewer {{ ... on Actor {{ login }} }} }} }} }}
    reviews(last: 10) @include(if: $comments) {{ nodes {{ url submittedAt ...Said
      comments(last: 50) {{ nodes {{ url replyTo {{ fullDatabaseId }} ...Said }} }} }} }} }} }} }}
fragment Said on Comment {{ body createdAt authorAssociation author {{ __typename login }} }}"""


@dataclass
class DetailReader:
    host: GitHubHost
    target: SearchTarget
    _nodes: dict[str, Any] = field(default_factory=dict)

    async def read(self, ids: Sequence[str]) -> list[ListedItem]:
        """It leaves out what the search's index lists though it has stopped matching."""
        comments = bool(self.target.values("mentions")) or self.target.looks_at_comments
        for start in range(0, len(ids), _IN_A_QUERY):
            some = ids[start : start + _IN_A_QUERY]
            data, errors = await self.host.api.graphql(DETAILS, ids=some, comments=comments)
            # With a part missing, an edit could pass for the text that was labelled.
            if partial := [error for error in errors if len(error.get("path") or ()) != 2]:
                said = one_line(str(partial[0].get("message")))
                raise TryLater(f"{self.host.api.host} gave only a part of an item: {said}")
            self._nodes |= {node["id"]: node for node in data.get("nodes") or () if node}
        return [self._item(node) for node in self._nodes.values() if self._still_matches(node)]

    async def trust(self, item: ListedItem, action: ItemAction) -> AuthorTrust:
        node = self._nodes[item.id]
        texts = (
            each for each in (node, *_comments(node)) if _login(each["author"]) == action.actor
        )
        association = next((each["authorAssociation"] for each in texts), "NONE")
        user = RestUser(action.actor, "Bot" if action.bot else "User")
        said, repo = AuthoredText(user=user, author_association=association), node["repository"]
        name, private = repo["nameWithOwner"].lower(), repo["isPrivate"]
        # An app's label has no words. Its comments and its issues may hold anyone's.
        exposed = bool(action.words) or (action is item.opening and not item.is_pull)
        return await self.host.trust.author(said, name, private, exposed=exposed)

    def _still_matches(self, node: Any) -> bool:
        labels, target = _labels(node), self.target
        labelled = all(labels.intersection(any_of) for any_of in target.values("label"))
        closed = node["closed"] and "is:open" in target.terms
        return target.has_operators or (labelled and not closed)

    def _item(self, node: Any) -> ListedItem:
        repo, number = node["repository"]["nameWithOwner"].lower(), node["number"]
        return ListedItem(
            node["id"],
            f"{repo}#{number}",
            ItemTarget(self.target.host, repo, number).topic,
            node["url"],
            node["title"],
            visible(node["body"]),
            _action("open", "open", node["author"], node["createdAt"]),
            [*_timeline(node), *_comments_and_mentions(node)],
            _titles(node),
            _bodies(node),
            node["__typename"] == "PullRequest",
        )


def _timeline(node: Any) -> Iterator[ItemAction]:
    for event in nodes_of(node["timelineItems"]):
        kind: ActionKind
        match event["__typename"]:
            case "LabeledEvent" if event["label"]["name"].lower() in _labels(node):
                kind, value = "label", event["label"]["name"]
            case "AssignedEvent":
                kind, value = "assign", (event["assignee"] or {}).get("login", "")
            case "ReviewRequestedEvent":
                kind, value = "review", (event["requestedReviewer"] or {}).get("login", ANYONE)
            case "ReopenedEvent":
                kind, value = "reopen", ""
            case _:
                continue
        yield _action(event["id"], kind, event["actor"], event["createdAt"], value=value)


def _comments_and_mentions(node: Any) -> Iterator[ItemAction]:
    """The timeline names only who was mentioned, so the texts are searched for who did it."""
    for said in (node, *_comments(node)):
        text, anchor = visible(said["body"]), said["url"].partition("#")[2]
        root = (said.get("replyTo") or {}).get("fullDatabaseId") or anchor.partition("_r")[2]
        comment = {"words": text, "url": said["url"], "root": int(root or 0)} if anchor else {}
        if anchor:
            yield _action(anchor, "comment", said["author"], said["createdAt"], **comment)
        for login in mentioned_in(text):
            key, at = anchor or f"{node['id']}/description", said["createdAt"]
            yield _action(key, "mention", said["author"], at, value=login, **comment)


def _titles(node: Any) -> list[TextVersion]:
    renames = [each for each in nodes_of(node["timelineItems"]) if "previousTitle" in each]
    times = [-math.inf, *(_time(each["createdAt"]) for each in renames)]
    titles = [*(each["previousTitle"] for each in renames), node["title"]]
    if len(node["timelineItems"]["nodes"]) == 100:  # An earlier rename may have been cut off.
        times[0] = _time(node["timelineItems"]["nodes"][0]["createdAt"])
    return list(map(TextVersion, times, titles))


def _bodies(node: Any) -> list[TextVersion]:
    if not node["lastEditedAt"]:
        return [TextVersion(-math.inf, visible(node["body"]))]
    edits = nodes_of(node["userContentEdits"])[::-1]  # GitHub lists the newest first.
    # The schema calls `diff` a summary. It is believed to be the whole text if the last one is.
    whole = bool(edits) and edits[-1]["diff"] == node["body"]
    earlier = [
        TextVersion(_time(e["editedAt"]), None if e["deletedAt"] else visible(e["diff"]))
        for e in (edits[:-1] if whole else ())
    ]
    return [*earlier, TextVersion(_time(node["lastEditedAt"]), visible(node["body"]))]


def _action(key: str, kind: ActionKind, actor: Any, at: str, **more: Any) -> ItemAction:
    login = _login(actor)
    return ItemAction(key, kind, login, _time(at), bot=login.endswith("[bot]"), **more)


def _comments(node: Any) -> list[Any]:
    reviews = [review for review in nodes_of(node.get("reviews")) if review["submittedAt"]]
    inline = [comment for review in reviews for comment in nodes_of(review["comments"])]
    return [*nodes_of(node.get("comments")), *reviews, *inline]


def _labels(node: Any) -> set[str]:
    return {label["name"].lower() for label in nodes_of(node["labels"])}


def _login(actor: Any) -> str:
    """As REST spells it."""
    if not actor:
        return "ghost"
    return f"{actor['login']}[bot]" if actor["__typename"] == "Bot" else str(actor["login"])


def _time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
