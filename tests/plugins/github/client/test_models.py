"""What the plugin assumes of GitHub's answers, against GitHub's own descriptions."""

import graphql
import msgspec
import pytest

from tests.support.github_standin.graphql_api import schema
from tests.support.github_standin.openapi import component, rest_faults
from zero_github.client import models
from zero_github.client.graphql import MERGE, PROBE, SLOW, THREADS
from zero_github.trust import MAINTAINERS


def departures(ours, theirs, path):
    while "$ref" in theirs or "allOf" in theirs:
        inner = (
            theirs["allOf"][0] if "allOf" in theirs else component(theirs["$ref"].split("/")[-1])
        )
        theirs = {**inner, "nullable": theirs.get("nullable") or inner.get("nullable")}
    kinds = ours.types if isinstance(ours, msgspec.inspect.UnionType) else [ours]
    if theirs.get("nullable") and msgspec.inspect.NoneType() not in kinds:
        yield f"{path} may be null"
    for kind in kinds:
        if isinstance(kind, msgspec.inspect.ListType):
            yield from departures(kind.item_type, theirs["items"], path)
        if isinstance(kind, msgspec.inspect.StructType) and "properties" in theirs:
            for field in kind.fields:
                place = f"{path}.{field.name}"
                if field.required and field.name not in theirs.get("required", ()):
                    yield f"{place} may be missing"
                if field.name in theirs["properties"]:
                    yield from departures(field.type, theirs["properties"][field.name], place)
                elif place not in ("pull-request.state_reason", "pull-request.closed_by"):
                    yield f"{place} does not exist"


@pytest.mark.parametrize(
    ("struct", "name"),
    [
        (models.RestPull, "pull-request"),
        (models.ListedPull, "pull-request-simple"),
        (models.RestIssue, "issue"),
        (models.RestComment, "issue-comment"),
        (models.InlineComment, "pull-request-review-comment"),
        (models.RestReview, "pull-request-review"),
        (models.Reaction, "reaction"),
        (models.IssueEvent, "review-dismissed-issue-event"),
        (models.CheckRun, "check-run"),
        (models.CombinedStatus, "combined-commit-status"),
        (models.WorkflowRun, "workflow-run"),
        (models.Annotation, "check-annotation"),
        (models.RestCommit, "commit"),
        (models.RestJob, "job"),
        (models.CommitComparison, "commit-comparison"),
        (models.RestRole, "repository-collaborator-permission"),
        (models.RestRepository, "full-repository"),
    ],
)
def test_what_is_read_is_what_github_promises(struct, name):
    assert list(departures(msgspec.inspect.type_info(struct), component(name), name)) == []


@pytest.mark.parametrize("query", [MERGE, PROBE, SLOW, THREADS, MAINTAINERS])
def test_the_queries_are_valid(query):
    assert graphql.validate(schema(), graphql.parse(query)) == []


@pytest.mark.parametrize("body", [{"invented": 1}, {"state": "merged"}, {"head": {"sha": 5}}])
def test_the_check_on_the_stand_in_can_fail(body):
    assert rest_faults("GET", "/repos/{owner}/{repo}/pulls/{pull_number}", 200, body)
