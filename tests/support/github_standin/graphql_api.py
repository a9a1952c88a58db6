"""Answers the stand-in's GraphQL queries by running them on GitHub's official schema."""

import functools
import json
from collections import Counter

import graphql

from tests.support.tools import package
from zero_github.standin import FakePull, rest_json
from zero_github.standin.state import ACTIONS, FakeRun


@functools.cache
def schema():
    found = json.loads((package("@octokit/graphql-schema") / "schema.json").read_bytes())
    return graphql.build_client_schema(found.get("data", found), assume_valid=True)


def serve_graphql(github):
    """Gives a set: the node ids put in it are answered with an error in place of their checks."""
    broken = set()
    schema()

    def answer(viewer, sent):
        document, errors = _parsed(sent["query"])
        if errors:
            return {"errors": [error.formatted for error in errors]}, 1
        root = _Root(github, viewer, broken)
        result = graphql.execute_sync(schema(), document, root, None, sent.get("variables"))
        nodes = len(sent.get("variables", {}).get("ids", [0]))
        return result.formatted, points(document, nodes)

    github.graphql = answer
    return broken


@functools.cache
def _parsed(query):
    document = graphql.parse(query)
    return document, graphql.validate(schema(), document)


def points(document, nodes=1):
    """GitHub's formula: the requests for all connections, over 100, rounded, and at least one.

    A connection takes one request for each item of those around it, with every page full. The docs
    do not say that fragments on different types exclude each other, so all of them count.
    """
    query, *rest = document.definitions
    fragments = {each.name.value: each for each in rest}

    def requests(node):
        if isinstance(node, graphql.FragmentSpreadNode):
            node = fragments[node.name.value]
        arguments = getattr(node, "arguments", None) or ()
        size = next((int(a.value.value) for a in arguments if a.name.value in ("first", "last")), 0)
        within = sum(map(requests, node.selection_set.selections)) if node.selection_set else 0
        return 1 + size * within if size else within

    return max(int(nodes * requests(query) / 100 + 0.5), 1)


def _connection(nodes, **more):
    def page(info, first=None, last=None, after=None, orderBy=None):
        start = int(after or 0)
        chosen = nodes[-last:] if last else nodes[start : start + first]
        end = start + len(chosen)
        about = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        return {"totalCount": len(nodes), "nodes": chosen, "pageInfo": about, **more}

    return page


def _counts(states):
    return [{"state": state, "count": count} for state, count in sorted(Counter(states).items())]


def _actor(login):
    """GraphQL names an app without its `[bot]`."""
    kind = "Bot" if login and login.endswith("[bot]") else "User"
    return login and {"__typename": kind, "login": login.removesuffix("[bot]")}


def _authored(rest):
    """What GraphQL calls the fields of a REST answer that all texts have."""
    return {
        "author": _actor(rest["user"] and rest["user"]["login"]),
        "authorAssociation": rest["author_association"],
        "body": rest["body"],
        "url": rest["html_url"],
        "fullDatabaseId": str(rest["id"]),
        "updatedAt": rest.get("updated_at"),
    }


def _review(pull, review):
    rest = rest_json.review(pull, review)
    return _authored(rest) | {
        "state": review.state,
        "submittedAt": rest.get("submitted_at"),
        "commit": {"oid": review.commit},
        "authorCanPushToRepository": review.author in pull.repo.members | pull.repo.private_members,
    }


def _inline(pull, comment):
    rest = rest_json.comment(pull, comment)
    return _authored(rest) | {
        "diffHunk": rest["diff_hunk"],
        "originalCommit": {"oid": rest["original_commit_id"]},
        "pullRequestReview": {"fullDatabaseId": str(comment.review.id)},
    }


def _suite(pull, suite):
    run = rest_json.workflow_run(pull.repo, suite)
    workflow = {"databaseId": run["workflow_id"], "name": run["name"]}
    about = {"databaseId": run["id"], "event": run["event"], "url": run["html_url"]}
    return {
        "databaseId": suite.id,
        "app": {"slug": suite.app},
        "status": run["status"].upper(),
        "conclusion": run["conclusion"] and run["conclusion"].upper(),
        "updatedAt": rest_json.moment(pull.created),
        "workflowRun": about | {"workflow": workflow} if suite.app == ACTIONS else None,
    }


def _suites(pull):
    return _connection([_suite(pull, each) for each in pull.repo.suites if each.sha == pull.head])


def _repository(rest, writes):
    return {
        "nameWithOwner": rest["full_name"],
        "isPrivate": rest["private"],
        "url": rest["clone_url"].removesuffix(".git"),
        "viewerPermission": "WRITE" if writes else "READ",
    }


def _context(pull, each):
    at = rest_json.moment(each.at)
    if not isinstance(each, FakeRun):
        return {
            "__typename": "StatusContext",
            "id": str(each.id),
            "createdAt": at,
            "context": each.context,
            "state": each.state.upper(),
            "description": each.description or None,
            "targetUrl": each.url or f"https://ci.example.com/{each.id}",
        }
    return {
        "__typename": "CheckRun",
        "id": str(each.id),
        "completedAt": at,
        "databaseId": each.id,
        "name": each.name,
        "conclusion": each.conclusion and each.conclusion.upper(),
        "url": lambda info: rest_json.check_run(pull.repo, each)["html_url"],
        "checkSuite": lambda info: _suite(pull, each.suite),
    }


def _protection(repo):
    rules = repo.rules
    if not rules.ruleset:
        classic = {
            "requiredStatusCheckContexts": rules.checks,
            "requiredApprovingReviewCount": rules.approvals,
            "requiresConversationResolution": rules.resolved_threads,
            "requiresLinearHistory": repo.linear,
        }
        return {"refUpdateRule": classic, "rules": _connection([])}
    checks = {
        "__typename": "RequiredStatusChecksParameters",
        "requiredStatusChecks": [{"context": name} for name in rules.checks],
    }
    reviews = {
        "__typename": "PullRequestParameters",
        "requiredApprovingReviewCount": rules.approvals,
        "requiredReviewThreadResolution": rules.resolved_threads,
        "allowedMergeMethods": repo.ruleset_methods and list(map(str.upper, repo.ruleset_methods)),
    }
    other = "REQUIRED_LINEAR_HISTORY" if repo.linear else "DELETION"
    kinds = {"REQUIRED_STATUS_CHECKS": checks, "PULL_REQUEST": reviews, other: None}
    return {"rules": _connection([{"type": k, "parameters": each} for k, each in kinds.items()])}


class _Root:
    def __init__(self, github, viewer, broken):
        self._viewer = viewer
        self._broken = broken
        self._items = {
            rest_json.node_id(item): item
            for repo in github.repos
            for item in repo.items
            if not item.deleted and (viewer in repo.members or not repo.private)
        }

    def nodes(self, info, ids):
        return [self.node(info, each) for each in ids]

    def node(self, info, id):
        if (item := self._items.get(id)) is None:
            return graphql.GraphQLError(f"Could not resolve to a node with the global id of {id}")
        node = {
            "__typename": "Issue",
            "url": item.url,
            "updatedAt": rest_json.moment(item.updated),
            "editor": _actor(item.editor),
            "state": item.state.upper(),
            "comments": _connection([_authored(rest_json.comment(item, c)) for c in item.comments]),
            "repository": {"pullRequests": lambda info, first, **_: self._merged(item.repo, first)},
        }
        return node | self._pull(item) if isinstance(item, FakePull) else node

    def repository(self, info, owner, name, followRenames):
        def pull(info, number):
            found = (
                node
                for node, item in self._items.items()
                if item.number == number and isinstance(item, FakePull)
                if item.repo.name.lower() == f"{owner}/{name}".lower()
            )
            return self.node(info, next(found, f"{owner}/{name}#{number}"))

        return {"pullRequest": pull}

    def resolveReviewThread(self, info, input):
        pulls = (item for item in self._items.values() if isinstance(item, FakePull))
        (root,) = (c for p in pulls for c in p.inline if f"PRRT_{c.id}" == input["threadId"])
        root.resolved_by = self._viewer
        return {"thread": {"id": input["threadId"]}}

    def enqueuePullRequest(self, info, input):
        pull = self._items[input["pullRequestId"]]
        if input.get("expectedHeadOid", pull.head) != pull.head:
            raise graphql.GraphQLError("Head branch was modified. Review and try the merge again.")
        return {"mergeQueueEntry": {"id": pull.enqueue()}}

    def _merged(self, repo, most):
        return {"nodes": [self._pull(pull) for pull in repo.pulls[::-1] if pull.merged_by][:most]}

    def _pull(self, pull):
        def seen(review):
            return review.state != "PENDING" or review.author == self._viewer

        threads = [
            {
                "id": f"PRRT_{root.id}",
                "isResolved": bool(root.resolved_by),
                "resolvedBy": root.resolved_by and {"login": root.resolved_by},
                "path": root.path,
                "line": None if root.outdated else root.line,
                "startLine": None if root.outdated else root.start,
                "originalLine": root.line,
                "originalStartLine": root.start,
                "diffSide": root.side,
                "subjectType": "FILE" if root.whole_file else "LINE",
                "comments": lambda info, first, root=root: _connection(
                    [
                        _inline(pull, c)
                        for c in pull.inline
                        if root.id in (c.id, c.root) and seen(c.review)
                    ]
                )(info, first),
            }
            for root in pull.inline
            if not root.root and seen(root.review)
        ]
        rest = rest_json.pull(pull)
        thumbs = [{"databaseId": each[0]} for each in pull.reactions if each[2] == "+1"]
        return _authored(rest) | {
            "__typename": "PullRequest",
            "id": rest["node_id"],
            "title": pull.title,
            "createdAt": rest["created_at"],
            "additions": rest["additions"],
            "deletions": rest["deletions"],
            "headRefName": pull.branch,
            "baseRefOid": rest["base"]["sha"],
            "labels": _connection(rest["labels"]),
            "assignees": _connection(rest["assignees"]),
            "reviewRequests": _connection(
                [{"requestedReviewer": _actor(each)} for each in pull.requested]
            ),
            "state": "MERGED" if pull.merged_by else pull.state.upper(),
            "isDraft": pull.draft,
            "headRefOid": pull.head,
            "baseRefName": pull.base,
            "mergeable": {True: "MERGEABLE", False: "CONFLICTING", None: "UNKNOWN"}[pull.mergeable],
            "reviews": _connection([_review(pull, each) for each in filter(seen, pull.reviews)]),
            "reactions": lambda info, **_: {"totalCount": len(thumbs), "nodes": thumbs},
            "mergedAt": pull.merged_at and rest_json.moment(pull.merged_at),
            "mergedBy": _actor(pull.merged_by),
            "reviewThreads": _connection(threads),
            "statusCheckRollup": lambda info: self._rollup(pull),
            "totalCommentsCount": len(pull.comments) + len(pull.inline),
            "commits": lambda info, last: {"nodes": [{"commit": {"checkSuites": _suites(pull)}}]},
            **self._merge_facts(pull, rest),
        }

    def _merge_facts(self, pull, rest):
        writes = self._viewer in pull.repo.members
        owns_head = self._viewer == pull.author if pull.fork else writes
        stances = [_review(pull, each) for each in pull.stances]
        timeline = {
            "REMOVED_FROM_MERGE_QUEUE_EVENT": [
                {
                    "__typename": "RemovedFromMergeQueueEvent",
                    "id": f"RFMQE_{commit}",
                    "reason": reason,
                    "actor": _actor("github-merge-queue[bot]"),
                    "beforeCommit": {"oid": commit},
                }
                for reason, commit in pull.removals
            ],
            "AUTO_MERGE_DISABLED_EVENT": [
                {"__typename": "AutoMergeDisabledEvent", "reason": reason}
                for reason in filter(None, [pull.auto_merge_reason])
            ],
        }
        return {
            "mergeStateStatus": lambda info: pull.merge_state.upper(),
            "reviewDecision": "REVIEW_REQUIRED" if pull.lacks_approval else None,
            "isInMergeQueue": pull.queue_commit is not None,
            "autoMergeRequest": {"enabledAt": None} if pull.auto_merge else None,
            "maintainerCanModify": pull.maintainer_can_modify,
            "headRepository": _repository(rest["head"]["repo"], owns_head),
            "baseRepository": {
                **_repository(rest["base"]["repo"], writes),
                "viewerDefaultMergeMethod": pull.repo.methods[0].upper(),
                "mergeCommitAllowed": "merge" in pull.repo.methods,
                "squashMergeAllowed": "squash" in pull.repo.methods,
                "rebaseMergeAllowed": "rebase" in pull.repo.methods,
            },
            "isMergeQueueEnabled": pull.repo.merge_queue,
            "latestOpinionatedReviews": lambda info, **_: {"nodes": stances},
            "baseRef": _protection(pull.repo),
            "timelineItems": lambda info, last, itemTypes: {
                "nodes": timeline[itemTypes[0]][-last:]
            },
        }

    def _rollup(self, pull):
        if rest_json.node_id(pull) in self._broken:
            raise graphql.GraphQLError("Resource not accessible by personal access token")
        runs = [run for run in pull.repo.runs if run.sha == pull.head and run.suite.in_rollup]
        statuses = [status for status in pull.repo.statuses if status.sha == pull.head]
        ends = [(run.conclusion or run.status).upper() for run in runs]
        states = [status.state.upper() for status in statuses]
        contexts = [_context(pull, each) for each in (*runs, *statuses)]
        every = {*ends, *states}
        waiting = "PENDING" if every & {"IN_PROGRESS", "PENDING"} else "SUCCESS"
        rollup = {
            "state": "FAILURE" if "FAILURE" in every else waiting,
            "contexts": _connection(
                contexts,
                checkRunCountsByState=_counts(ends),
                statusContextCountsByState=_counts(states),
            ),
        }
        return rollup if contexts else None
