"""Which failures pass by themselves, in the forms that each CLI reports them."""

import pytest

from zero_claude import parser as claude
from zero_codex import parser as codex
from zero_opencode import parser as opencode


@pytest.mark.parametrize(
    ("status", "outage"), [(None, True), (429, True), (529, True), (400, False), (401, False)]
)
def test_by_status(status, outage):
    result = {"is_error": True, "result": "No", "api_error_status": status}
    result["api_error"] = None if status else "connection_failed"
    info = {"httpConnectionFailed": {"httpStatusCode": status}}
    data = {"message": "No" if status else "Unable to connect", "statusCode": status}
    assert [
        claude.outcome(result, "", None).outage,
        codex.failure({"message": "No", "codexErrorInfo": info}, (), 0).outage,
        opencode.failure({"name": "APIError", "data": data}).outage,
    ] == [outage] * 3


def test_a_refusal_that_speaks_of_connecting_is_no_outage():
    data = {"message": "Invalid schema for the tool connect_db", "statusCode": 400}
    outcome = opencode.failure({"name": "APIError", "data": data})
    assert not outcome.outage
    assert outcome.text.startswith("OpenCode got an error from its model.")
