"""A stand-in for Linear that validates and runs each query against the types in `@linear/sdk`."""

import functools
import json
import re
import time
import uuid
from datetime import UTC, datetime

import graphql
from graphql import GraphQLArgument

from tests.support.answering import Answering
from tests.support.tools import package

KEY = "lin_api_not_a_real_key"
ALICE = {"name": "Alice", "guest": False, "isMe": True}
BOB = {"name": "Bob", "guest": False, "isMe": False}
GUEST = {"name": "Gus", "guest": True, "isMe": False}


@functools.cache
def schema():
    """The package has no schema file, but its types are generated from one, field for field."""
    declared = next((package("@linear/sdk") / "dist").glob("index-*.d.mts")).read_text()
    source = re.sub(r"/\*\*.*?\*/", "", declared, flags=re.S)
    bodies = dict(re.findall(r"^type (\w+) = [\w &]*\{\n(.*?)^\};", source, re.S | re.M))

    def fields(name):
        return re.findall(r"^  (?!__)(\w+)(\??): (.*);$", bodies.get(name, ""), re.M)

    def inputs(name, kind):
        # An optional field that is not nullable has a default, which the types leave out.
        return {
            field: kind(graphql.get_nullable_type(typed(text)) if optional else typed(text))
            for field, optional, text in fields(name)
        }

    def outputs(name):
        return {
            field: graphql.GraphQLField(
                typed(text), inputs(f"{name}{field[0].upper()}{field[1:]}Args", GraphQLArgument)
            )
            for field, _, text in fields(name)
        }

    def typed(text):
        if found := re.fullmatch(r"(?:Input)?Maybe<(.*)>", text):
            return graphql.get_nullable_type(typed(found[1]))
        if found := re.fullmatch(r"Array<(.*)>", text):
            return graphql.GraphQLNonNull(graphql.GraphQLList(typed(found[1])))
        return graphql.GraphQLNonNull(named(re.findall(r"\w+", text)[-1]))

    @functools.cache
    def named(name):
        if name not in bodies:
            return graphql.specified_scalar_types.get(name) or graphql.GraphQLScalarType(name)
        if "__typename" in bodies[name]:
            return graphql.GraphQLObjectType(name, lambda: outputs(name))
        return graphql.GraphQLInputObjectType(name, lambda: inputs(name, graphql.GraphQLInputField))

    return graphql.GraphQLSchema(named("Query"), named("Mutation"), assume_valid=True)


class Linear(Answering):
    """Has one issue, ENG-1. While `failure` is set, it is the answer to every request."""

    def __init__(self):
        self.schema = schema()
        super().__init__()
        self.now = time.time
        self.failure = None
        self.comments = []
        self.resolved = []
        self.more = {}
        """Further fields of a query's root."""
        self.page_sizes = []
        self.issue = {
            "id": str(uuid.UUID(int=1)),
            "identifier": "ENG-1",
            "title": "Fix the parser",
            "url": "https://linear.app/acme/issue/ENG-1/fix-the-parser",
            "description": "It **drops** the last line.",
            "state": {"name": "Todo"},
            "creator": BOB,
            "priorityLabel": "High",
            "branchName": "eng-1-fix-the-parser",
            "team": {"name": "Engineering"},
            "labels": {"nodes": [{"name": "bug"}]},
            "children": {"nodes": [{"identifier": "ENG-2", "state": {"name": "Done"}}]},
            "attachments": {"nodes": [{"url": "https://git.example/pull/7"}]},
            "comments": self._comments,
            "history": {"nodes": []},
        }

    def stamp(self, ago=0):
        return datetime.fromtimestamp(self.now() - ago, UTC).isoformat().replace("+00:00", "Z")

    def comment(self, body, user=BOB, ago=0, **more):
        key, at = str(uuid.uuid4()), self.stamp(ago)
        url = f"{self.issue['url']}#comment-{key[:8]}"
        made = {"id": key, "url": url, "body": body, "user": user, "createdAt": at, "updatedAt": at}
        self.comments.append(made | more)
        return self.comments[-1]

    def answer(self, path, headers, body):
        if self.failure:
            return self.failure
        if headers["Authorization"] != KEY:
            return 401, {}, failed("Authentication required", "authentication error")
        asked = json.loads(body)
        root = {
            "viewer": ALICE,
            "organization": {"id": "org-1", "name": "Acme Inc", "urlKey": "acme"},
            "issue": self._issue,
            "commentCreate": self._create,
            "commentResolve": self._resolve,
            **self.more,
        }
        result = graphql.graphql_sync(
            self.schema, asked["query"], root, variable_values=asked["variables"]
        )
        return 200, {}, result.formatted

    def _issue(self, info, id):
        if id not in (self.issue["id"], self.issue["identifier"]):
            said = {"type": "invalid input", "userPresentableMessage": "Could not find the Issue."}
            raise graphql.GraphQLError("Entity not found: Issue", extensions=said)
        return self.issue

    def _comments(self, info, first, filter, after=None):
        self.page_sizes.append(first)
        since, start = datetime.fromisoformat(filter["updatedAt"]["gt"]), int(after or 0)
        found = [c for c in self.comments[::-1] if datetime.fromisoformat(c["updatedAt"]) > since]
        page = {"hasNextPage": start + first < len(found), "endCursor": str(start + first)}
        return {"nodes": found[start : start + first], "pageInfo": page}

    def _create(self, info, input):
        self._issue(info, input["issueId"])
        return {"comment": self.comment(input["body"], ALICE, parentId=input["parentId"])}

    def _resolve(self, info, id):
        self.resolved.append(id)
        return {"comment": next(comment for comment in self.comments if comment["id"] == id)}


def failed(message, kind):
    return {"errors": [{"message": message, "extensions": {"type": kind}}]}
