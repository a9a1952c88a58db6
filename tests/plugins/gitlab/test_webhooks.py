import json

import pytest

from zero_gitlab.forge import GitLabForge
from zero_hub.api.forges.driver.webhooks import hinted_names

APP, SHA = "gitlab.com/acme/tools/app", "1a" * 20
PROJECT = {"web_url": f"https://{APP}", "path_with_namespace": "Acme/Tools/App"}


@pytest.mark.parametrize(
    ("kind", "fields", "names"),
    [
        ("merge_request", {"object_attributes": {"iid": 3}}, {"!3", ""}),
        ("work_item", {"object_attributes": {"iid": 3}}, {"#3", ""}),
        ("note", {"object_attributes": {"id": 9}, "issue": {"iid": 3}}, {"#3", ""}),
        # A pipeline has an `iid` of its own.
        (
            "pipeline",
            {"object_attributes": {"iid": 7, "sha": SHA}, "merge_request": None},
            {f"@{SHA}"},
        ),
        ("build", {"sha": SHA, "ref": "fix"}, {f"@{SHA}"}),
        ("push", {"ref": "refs/heads/fix/it"}, {"@fix/it"}),
    ],
)
def test_what_a_delivery_hints_at(kind, fields, names):
    payload = json.dumps({"object_kind": kind, "project": PROJECT, **fields}).encode()
    assert hinted_names(GitLabForge.webhook_hint(payload)) == {APP + each for each in names}
