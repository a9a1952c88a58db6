"""Reads a team's issues that match, and who made each one match."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec

from zero_hub.api import Batch, Context, NotFound, counted, forges, one_line
from zero_hub.api.forges import ActionKind, AuthorTrust, ItemAction, ListedItem, SearchCondition
from zero_linear.graphql import TEAM, TEAM_ISSUES, TRIGGERS, execute
from zero_linear.issues import BotActor, LinearAuthor, LinearUser, NamedNode, author_of
from zero_linear.team_targets import TeamTarget

_KINDS: dict[str, ActionKind] = {"label": "label", "state": "state", "assignee": "assign"}
_PAGE = 100
_IN_A_QUERY = 10


async def read_team(target: TeamTarget, stored: str | None, ctx: Context) -> Batch:
    cursor = forges.SearchCursor(ctx.now())
    if stored:
        cursor = msgspec.json.decode(stored, type=forges.SearchCursor)
    else:
        await _check_names(target, ctx)
    ids, authors = await _matching(target, ctx), dict[tuple[str, str], LinearAuthor]()

    async def trust(item: ListedItem, action: ItemAction) -> AuthorTrust:
        author = authors[item.id, action.key]
        return AuthorTrust(author.trusted, author.own)

    # The issue is known to match, so its last assignment is the one that counts.
    conditions = [
        SearchCondition(_KINDS[name], (forges.ANYONE,) if name == "assignee" else values)
        for name, values in target.filters()
    ]
    results = forges.SearchResults(cursor, conditions, dict.fromkeys(ids, ""), trust)
    new, items = results.to_read(), list[ListedItem]()
    for start in range(0, len(new), _IN_A_QUERY):
        data = await execute(TRIGGERS, {"ids": new[start : start + _IN_A_QUERY]}, ctx)
        items += [_item(node, authors) for node in data["issues"]["nodes"]]
    events = await results.arrivals(items, first=not stored)
    events += results.departures(certain=len(ids) < _PAGE)
    return Batch(
        events if stored else (),
        msgspec.json.encode(cursor).decode(),
        f"{counted(len(cursor.matches), 'issue')} matching.",
        matching=() if stored else events,
    )


async def _check_names(target: TeamTarget, ctx: Context) -> None:
    """Linear finds nothing for a name that is misspelt, and the rule would be silent for ever."""
    for name, values in [("team", (target.team,)), *target.filters()]:
        for value in values:
            asked = {"team": target.team, "name": value, "user": _user(value)}
            if not (await execute(TEAM, asked, ctx))[name]["nodes"]:
                raise NotFound(
                    f"The Linear key sees no {name} `{value}`.", "Check it against Linear's own."
                )


async def _matching(target: TeamTarget, ctx: Context) -> list[str]:
    parts: list[object] = [{"team": {"key": {"eq": target.team}}}]
    for name, values in (filters := target.filters()):
        parts.append({"or": [_filter(name, value) for value in values]})
    if "state" not in dict(filters):
        parts.append({"state": {"type": {"nin": ["completed", "canceled", "duplicate"]}}})
    ids: list[str] = []
    after = None
    while True:
        asked = {"filter": {"and": parts}, "first": _PAGE, "after": after}
        page = (await execute(TEAM_ISSUES, asked, ctx))["issues"]
        ids += [node["id"] for node in page["nodes"]]
        forges.check_match_count(len(ids))
        if not (after := page["pageInfo"]["hasNextPage"] and page["pageInfo"]["endCursor"]):
            return ids


def _filter(name: str, value: str) -> object:
    named = {"name": {"eqIgnoreCase": value}}
    if name == "label":
        return {"labels": {"some": named}}
    return {name: named if name == "state" else _user(value)}


def _user(value: str) -> object:
    if value in ("@me", "me"):
        return {"isMe": {"eq": True}}
    same = {"eqIgnoreCase": value.removeprefix("@")}
    return {"or": [{field: same} for field in ("name", "displayName", "email")]}


def _item(node: Any, authors: dict[tuple[str, str], LinearAuthor]) -> ListedItem:
    """Linear shows no earlier description, so an outsider's text is never vouched for."""

    def action(key: str, kind: ActionKind, value: str, by: Any, user: Any) -> ItemAction:
        outsider = by.get("externalUserCreator") or by.get("asksExternalUserRequester")
        known = msgspec.convert(
            [user, outsider, by["botActor"]],
            tuple[LinearUser | None, NamedNode | None, BotActor | None],
        )
        author = authors[node["id"], key] = author_of(*known)
        at = datetime.fromisoformat(by["createdAt"]).timestamp()
        return ItemAction(key, kind, author.name, at, one_line(value, 60), bot=not user)

    name = node["identifier"]
    return ListedItem(
        node["id"],
        name,
        f"linear:{name}",
        node["url"].partition("/issue/")[0] + f"/issue/{name}",
        node["title"],
        node["description"] or "",
        action("open", "open", "", node, node["creator"]),
        [
            action(change["id"], kind, value, change, change["actor"])
            for change in node["history"]["nodes"]
            for kind, value in _changes(change)
        ],
    )


def _changes(change: Any) -> Iterator[tuple[ActionKind, str]]:
    labels: Sequence[Any] = change["addedLabels"] or ()
    yield from (("label", label["name"]) for label in labels)
    if change["toState"]:
        yield "state", change["toState"]["name"]
    if change["toAssignee"]:
        yield "assign", change["toAssignee"]["name"]
