"""The part of GitLab's GraphQL schema that the plugin asks of, and its limit on complexity."""

from functools import cache

import graphql

from tests.support.gitlab.entities import moment

MOST_COMPLEXITY, LONGEST_QUERY = 250, 10_000
_SCHEMA = """
scalar Time
type Query { project(fullPath: ID!): Project }
type Project {
  mergeRequests(iids: [String!], first: Int): MergeRequestConnection
  issues(iids: [String!], first: Int): IssueConnection
}
type MergeRequestConnection { nodes: [MergeRequest] }
type IssueConnection { nodes: [Issue] }
type Issue { iid: String!  updatedAt: Time!  userNotesCount: Int!  userDiscussionsCount: Int! }
type MergeRequest {
  iid: String!  updatedAt: Time!  userNotesCount: Int  resolvedDiscussionsCount: Int
  diffHeadSha: String  conflicts: Boolean!  shouldBeRebased: Boolean!  mergeStatusEnum: MergeStatus
  headPipeline: Pipeline  approvedBy: UserCoreConnection  diffStatsSummary: DiffStatsSummary
}
enum MergeStatus { UNCHECKED CHECKING CAN_BE_MERGED CANNOT_BE_MERGED CANNOT_BE_MERGED_RECHECK }
type Pipeline { id: ID!  updatedAt: Time! }
type UserCoreConnection { nodes: [UserCore] }
type UserCore { id: ID! }
type DiffStatsSummary { additions: Int!  deletions: Int! }
"""
_DEARER = {"userNotesCount", "diffHeadSha", "diffStatsSummary", "shouldBeRebased"}


def answer(lab, viewer, query, variables):
    """A query that is refused still gets a 200."""
    document = graphql.parse(query)
    cost = _complexity(document.definitions[0])
    if len(query) > LONGEST_QUERY or cost > MOST_COMPLEXITY:
        said = f"Query has complexity of {cost}, which exceeds max complexity of {MOST_COMPLEXITY}"
        return {"errors": [{"message": said}]}

    def project(info, fullPath):
        """Unlike the REST API, it does not know a project's earlier paths."""
        found = lab.find(fullPath, viewer)
        if not found or found.path.lower() != fullPath.lower():
            return None
        return {
            "mergeRequests": _connection(found.merge_requests, _merge_request),
            "issues": _connection(found.issues, _issue),
        }

    given = {"variable_values": variables, "context_value": {}}
    return graphql.graphql_sync(_schema(), query, {"project": project}, **given).formatted


@cache
def _schema():
    return graphql.build_schema(_SCHEMA)


def _complexity(node):
    """A list by `iids` costs a twentieth more for each item that it may hold."""
    total = 0
    for field in node.selection_set.selections if node.selection_set else ():
        cost = 1 + (field.name.value in _DEARER) + _complexity(field)
        given = {each.name.value: each.value for each in field.arguments or ()}
        if "iids" in given:
            cost += cost * 0.05 * min(int(given["first"].value) if "first" in given else 100, 100)
        total += int(cost)
    return total


def _connection(items, shown):
    def resolve(info, iids, first=100):
        return {"nodes": [shown(it) for it in items if str(it.iid) in iids][: min(first, 100)]}

    return resolve


def _issue(it):
    def count_notes(info):
        """One batch counts them for the whole query, and takes all for the same kind of item."""
        same = info.context.setdefault("counted", it.sign) == it.sign
        return sum(not note.system for note in it.notes) if same else 0

    return {
        "iid": str(it.iid),
        "updatedAt": moment(it.updated),
        "userNotesCount": count_notes,
        "userDiscussionsCount": len({note.discussion for note in it.notes if not note.system}),
    }


def _merge_request(it):
    pipeline, resolvable = it.current_pipeline, sum(note.resolvable for note in it.threads)
    checked = "CANNOT_BE_MERGED" if it.has_conflicts else "CAN_BE_MERGED"
    return _issue(it) | {
        "resolvedDiscussionsCount": resolvable - len(it.unresolved),
        "diffHeadSha": it.head,
        "conflicts": it.known_conflicts,
        "shouldBeRebased": it.behind and it.project.merge_method != "merge",
        "mergeStatusEnum": "CHECKING" if it.checking else "UNCHECKED" if it.unchecked else checked,
        "headPipeline": pipeline
        and {
            "id": f"gid://gitlab/Ci::Pipeline/{pipeline.id}",
            "updatedAt": moment(pipeline.updated),
        },
        "approvedBy": {"nodes": [{"id": it.lab.user_id(each)} for each in it.approvers]},
        "diffStatsSummary": {"additions": 12, "deletions": 3},
    }
