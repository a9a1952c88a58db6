from types import SimpleNamespace

import pytest

from zero_hub.api import Permission
from zero_opencode.approvals import is_allowed


@pytest.mark.parametrize(
    ("path", "unasked"),
    [
        (".github/ci.yml", True),
        (".git/hooks/x", False),
        (".GIT/hooks/x", False),
        ("sub/.git", False),
        (".OpenCode/plugin/x.js", False),
        ("OPENCODE.JSON", False),
    ],
)
def test_an_edit_that_could_run_something_later_is_asked_in_any_letter_case(path, unasked):
    launch = SimpleNamespace(permission=Permission.ACCEPT_EDITS)
    assert is_allowed({"permission": "edit", "patterns": [path]}, launch, []) is unasked
