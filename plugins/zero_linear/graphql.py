"""Every query that goes to Linear, and what its errors mean."""

from collections.abc import Mapping
from typing import Any

from zero_hub.api import Context, Response, Trouble, TryLater, one_line, parse_retry_after
from zero_linear.settings import LinearSettings

VIEWER = "query Viewer { viewer { name } organization { name } }"
ISSUE = """
query Issue(
  $id: String!, $since: DateTimeOrDuration!, $first: Int!, $after: String, $all: Boolean!
) {
  organization { id name urlKey }
  issue(id: $id) {
    id identifier title url description archivedAt trashed
    state { name }
    assignee { name }
    creator { name guest isMe }
    externalUserCreator { name }
    asksExternalUserRequester { name }
    botActor { name userDisplayName }
    comments(first: $first, after: $after, filter: {updatedAt: {gt: $since}}) {
      nodes {
        id parentId url body quotedText createdAt editedAt updatedAt
        user { name guest isMe }
        externalUser { name }
        botActor { name userDisplayName }
      }
      pageInfo { hasNextPage endCursor }
    }
    ... @include(if: $all) {
      priorityLabel branchName dueDate
      team { name }
      project { name }
      parent { identifier }
      labels { nodes { name } }
      children { nodes { identifier state { name } } }
      attachments { nodes { url } }
    }
  }
}"""
TEAM = """
query Team($team: String!, $name: String!, $user: UserFilter!) {
  team: teams(first: 1, filter: {key: {eq: $team}}) { nodes { id } }
  label: issueLabels(first: 1, filter: {name: {eqIgnoreCase: $name}}) { nodes { id } }
  state: workflowStates(
    first: 1, filter: {name: {eqIgnoreCase: $name}, team: {key: {eq: $team}}}
  ) { nodes { id } }
  assignee: users(first: 1, filter: $user) { nodes { id } }
}"""
TEAM_ISSUES = """
query TeamIssues($filter: IssueFilter!, $first: Int!, $after: String) {
  issues(filter: $filter, first: $first, after: $after) {
    nodes { id }
    pageInfo { hasNextPage endCursor }
  }
}"""
TRIGGERS = """
query Triggers($ids: [ID!]!) {
  issues(filter: {id: {in: $ids}}, first: 10) {
    nodes {
      id identifier title url description createdAt
      creator { name guest isMe }
      externalUserCreator { name }
      asksExternalUserRequester { name }
      botActor { name userDisplayName }
      history(first: 50) {
        nodes {
          id createdAt
          actor { name guest isMe }
          botActor { name userDisplayName }
          addedLabels { name }
          toState { name }
          toAssignee { name }
        }
      }
    }
  }
}"""
LAST_MOVES = """
query LastMoves($id: String!) {
  issue(id: $id) { history(first: 50) { nodes { createdAt actor { isMe } toState { name } } } }
}"""
COMMENT = """
mutation Comment($issue: String!, $thread: String, $body: String!) {
  commentCreate(input: {issueId: $issue, parentId: $thread, body: $body}) { comment { id url } }
}"""
RESOLVE = "mutation Resolve($thread: String!) { commentResolve(id: $thread) { comment { url } } }"

_TEMPORARY = ("internal error", "lock timeout", "network error")
_RETRY_SECONDS = 60


async def execute(
    query: str, variables: Mapping[str, object], ctx: Context, key: str | None = None
) -> Any:
    """A query's data. An answer that is only partly there is an error."""
    if not (key := key or ctx.secret("linear")):
        raise Trouble("There is no Linear key.", "Run `zero auth linear`, or set LINEAR_API_KEY.")
    response = await ctx.request(
        "POST",
        ctx.settings(LinearSettings).api_url,
        headers={"Authorization": key},
        json={"query": query, "variables": variables},
    )
    if response.status == 429:
        raise _limited(response, ctx.now())
    body = response.json() if response.status < 500 else None
    if not isinstance(body, dict) or not (body.get("errors") or body.get("data")):
        raise TryLater(f"Linear gave no usable answer (status {response.status}).")
    if errors := body.get("errors"):
        raise _failure(errors[0], response, ctx.now())
    return body["data"]


def _failure(error: Any, response: Response, now: float) -> Trouble | TryLater:
    about = error.get("extensions") or {}
    kind, message = about.get("type"), str(error.get("message"))
    said = one_line(about.get("userPresentableMessage") or message).rstrip(".")
    if kind == "ratelimited" or about.get("code") == "RATELIMITED":
        return _limited(response, now)
    if kind == "authentication error" or response.status == 401:
        return Trouble("Linear refused the key.", "Store another with `zero auth linear`.")
    if message.startswith("Entity not found"):
        return Trouble(
            f"Linear says: {said}.",
            "Check the identifier, and that the key is for its workspace and team.",
            code="not_found",
        )
    if kind in _TEMPORARY:
        return TryLater(f"Linear failed: {said}.")
    return Trouble(f"Linear refused the request: {said}.", "Check the key's permissions.")


def _limited(response: Response, now: float) -> TryLater:
    """Requests and their complexity each have a limit, whose reset is in milliseconds."""
    header = response.headers.get
    waits = [
        int(reset) / 1000 - now
        for limit in ("x-ratelimit-requests", "x-ratelimit-complexity")
        if header(f"{limit}-remaining") == "0" and (reset := header(f"{limit}-reset", "")).isdigit()
    ]
    asked = parse_retry_after(header("retry-after", ""))
    after = max(waits, default=_RETRY_SECONDS) if asked is None else asked
    return TryLater("Linear's rate limit is used up.", "Try again later.", after=min(after, 3600))
