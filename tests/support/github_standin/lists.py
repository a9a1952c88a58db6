"""Searches, an item's history and branches for the stand-in, with the search's limits and lag."""

import copy
import re
import shlex
from urllib.parse import parse_qsl

import graphql

from tests.support.github_standin import FullStandIn
from tests.support.github_standin import graphql_api as described
from zero_github.standin import rest_json
from zero_github.standin.rest_json import moment
from zero_github.standin.routes import Denied, RestCall, RestRoute, Served
from zero_github.standin.state import FakePull

_UNSEARCHABLE = (
    "The listed users and repositories cannot be searched either because the resources do not "
    "exist or you do not have permission to view them."
)


def _ref(call: RestCall, branch: str) -> Served:
    return Served({"ref": f"refs/heads/{branch}", "object": {"sha": call.sha(branch)}})


def _issues(call: RestCall) -> Served:
    names = {"assignee": "assignee", "creator": "author", "mentioned": "mentions"}
    terms = [f"{names[name]}:{value}" for name, value in call.query.items() if name in names]
    terms += [f"label:{name}" for name in call.query.get("labels", "").split(",") if name]
    found = (item for item in call.repo.items if _matches(item, ["is:open", *terms]))
    return Served([_listed(item) for item in found])


def _labels(call: RestCall) -> Served:
    return Served([{"id": n, "name": name} for n, name in enumerate(call.repo.world.labels)])


class SearchStandIn(FullStandIn):
    """It needs the official schema. Use its methods for what must show in an item's timeline."""

    routes = [
        *FullStandIn.routes,
        RestRoute("GET", "/repos/{owner}/{repo}/labels", re.compile("/labels"), _labels),
        RestRoute("GET", "/repos/{owner}/{repo}/issues", re.compile("/issues"), _issues),
        RestRoute(
            "GET", "/repos/{owner}/{repo}/git/ref/{ref}", re.compile("/git/ref/heads/(.+)"), _ref
        ),
    ]

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.index = None
        """While it lags: the items as the search still has them."""
        self.labels = ["agent"]
        self.incomplete = False
        self.unlisted = 0
        """So many more results are counted."""
        self.timelines, self.edits = {}, {}
        self._window = 0, 0
        self.graphql = self._answer_query

    def lag(self):
        with self.lock:
            self.index = [copy.copy(item) for repo in self.repos for item in repo.items]

    def act(self, item, kind, by, change, **fields):
        with self.lock:
            about = {"id": f"E_{next(self.ids)}", "createdAt": moment(self.now())}
            event = {"__typename": kind, "actor": described._actor(by), **about, **fields}
            self.timelines.setdefault(item.id, []).append(event)
            item.change(**change)
        return item

    def label(self, item, name="agent", by="bob"):
        change = {"labels": [*item.labels, name]}
        return self.act(item, "LabeledEvent", by, change, label={"name": name})

    def request_review(self, pull, login="alice", by="bob"):
        asked = described._actor(login)
        change = {"requested": [login]}
        return self.act(pull, "ReviewRequestedEvent", by, change, requestedReviewer=asked)

    def rewrite(self, item, title, body):
        """GitHub keeps each version of the description from the first edit on."""
        first = {"editedAt": moment(item.created), "diff": item.body}
        edits = self.edits.setdefault(item.id, [first])
        edits.insert(0, {"editedAt": moment(self.now()), "diff": body})
        change = {"title": title, "body": body}
        self.act(item, "RenamedTitleEvent", item.author, change, previousTitle=item.title)

    def _charged(self, exchange):
        path, _, query = exchange.path.partition("?")
        if path != "/search/issues":
            return super()._charged(exchange)
        reset, used = self._window if self.now() < self._window[0] else (int(self.now()) + 60, 0)
        self._window, exchange.template = (reset, used + 1), path
        try:
            if used >= 30:
                raise Denied(403, "API rate limit exceeded")
            reply = self._search(dict(parse_qsl(query)))
            self.observe(exchange, reply)
        except Denied as denied:
            reply = denied.reply
        limits = {"limit": 30, "remaining": max(29 - used, 0), "reset": reset, "resource": "search"}
        reply.headers |= {f"x-ratelimit-{name}": str(value) for name, value in limits.items()}
        return reply

    def _search(self, query):
        terms = [term.replace("@me", "alice") for term in shlex.split(query["q"])]
        size, page = int(query["per_page"]), int(query["page"])
        repos = {f"repo:{repo.name}" for repo in self.repos}
        faults = {
            "The search is longer than 256 characters.": sum(len(t) for t in terms if ":" not in t)
            > 256,
            "More than five AND / OR / NOT operators were used.": len(
                [t for t in terms if t in ("AND", "OR", "NOT")]
            )
            > 5,
            "Only the first 1000 search results are available": size * page > 1000,
            _UNSEARCHABLE: any(t.startswith("repo:") and t not in repos for t in terms),
        }
        if errors := [{"message": said} for said, holds in faults.items() if holds]:
            return Served({"message": "Validation Failed", "errors": errors}, 422)
        items = [i for repo in self.repos for i in repo.items] if self.index is None else self.index
        found = [item for item in items if _matches(item, terms)]
        shown = [] if self.incomplete else found[size * (page - 1) : size * page]
        count = {"total_count": len(found) + self.unlisted, "incomplete_results": self.incomplete}
        return Served({**count, "items": [_listed(item) for item in shown]})

    def _answer_query(self, viewer, sent):
        document, errors = described._parsed(sent["query"])
        assert not errors, errors
        root, variables = _Root(self, viewer), sent.get("variables", {})
        result = graphql.execute_sync(described.schema(), document, root, None, variables)
        return result.formatted, described.points(document, len(variables.get("ids", [0])))


class _Root(described._Root):
    def __init__(self, github, viewer):
        super().__init__(github, viewer, set())
        self._github = github

    def node(self, info, id):
        node, item = super().node(info, id), self._items.get(id)
        if not item or info.operation.name.value != "Listed":
            return node
        edits, page = self._github.edits.get(item.id, []), described._connection
        timeline = self._github.timelines.get(item.id, [])

        def said(comment):
            rest = rest_json.comment(item, comment)
            reply_to = comment.root and {"fullDatabaseId": str(comment.root)}
            return described._authored(rest) | {
                "createdAt": rest["created_at"],
                "replyTo": reply_to,
            }

        reviews = [
            described._review(item, review)
            | {
                "createdAt": moment(review.at or 0),
                "comments": page([said(c) for c in item.inline if c.review is review]),
            }
            for review in getattr(item, "reviews", ())
        ]
        return described._authored(rest_json.issue(item)) | {
            "__typename": node["__typename"],
            "id": id,
            "number": item.number,
            "title": item.title,
            "closed": item.state != "open",
            "createdAt": moment(item.created),
            "lastEditedAt": edits[0]["editedAt"] if edits else None,
            "repository": {"nameWithOwner": item.repo.name, "isPrivate": item.repo.private},
            "labels": page([{"name": name} for name in item.labels]),
            "userContentEdits": page(edits),
            "comments": page([said(comment) for comment in item.comments]),
            "reviews": page(reviews),
            "timelineItems": lambda info, last, itemTypes: {"nodes": timeline[-last:]},
        }


def _listed(item):
    urls = dict.fromkeys(("diff_url", "html_url", "patch_url", "url"), item.url)
    return rest_json.issue(item) | ({"pull_request": urls} if isinstance(item, FakePull) else {})


def _matches(item, terms):
    texts = [item.body, *(c.body for c in [*item.comments, *getattr(item, "inline", ())])]
    facts = {
        "is": [item.state, "pr" if isinstance(item, FakePull) else "issue"],
        "repo": [item.repo.name],
        "org": [item.repo.name.partition("/")[0]],
        "label": item.labels,
        "author": [item.author],
        "assignee": item.assignees,
        "review-requested": getattr(item, "requested", ()),
        "mentions": re.findall(r"@([\w-]+)", " ".join(texts)),
    }

    def holds(term):
        name, _, values = term.partition(":")
        if name not in facts:
            return term in " ".join([item.title, *texts]).lower()
        return bool({each.lower() for each in facts[name]} & set(values.split(",")))

    return all(not holds(term[1:]) if term[0] == "-" else holds(term) for term in terms)
