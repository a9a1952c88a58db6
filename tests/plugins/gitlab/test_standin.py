"""The stand-in, beside the client library that GitLab publishes inside `glab`."""

import json
import re
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest

from tests.support import tools
from tests.support.gitlab import TOKEN, GitLabStandIn
from tests.support.gitlab.glab import RealGlab
from tests.support.gitlab.routes import ROUTES
from zero_gitlab import models


@pytest.fixture(scope="module")
def busy():
    """A stand-in that has one of everything."""
    with GitLabStandIn(host="gitlab.example.com") as lab:
        project = lab.project()
        project.premium = True
        for item in (project.issue(labels=["bug"]), request := project.merge_request(body="Text")):
            item.comment("bob", "Look, @alice")
            item.label("agent")
            item.assign("bob")
            item.close()
            item.reopen()
        request.inline("bob", "Why?", start=9).reply("alice", "Because").resolve()
        request.request_review("bob")
        request.approve()
        pipeline = request.pipeline()
        pipeline.job("tests", "failed")
        pipeline.trigger("child")
        pipeline.report("coverage", "success", "90%")
        yield lab, project, request


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    elif value is not None:
        # Go writes a time without the zeros at its end.
        yield path, re.sub(r"\.?0*Z$", "", value) if isinstance(value, str) else value


def get(lab, path):
    headers = {"private-token": TOKEN}
    return httpx.get(
        f"{lab.url}/api/v4/{path}", headers=headers, trust_env=False
    ).raise_for_status()


def test_each_route_and_each_field_is_in_gitlabs_own_client(busy):
    lab, project, request = busy
    client = Path(tools.program("glab")).read_bytes()
    known = {name.decode() for name in re.findall(rb'json:"(\w+)', client)}
    pipeline = request.head_pipeline
    values = {
        "projects/%s": project.id,
        "groups/%s": "acme",
        "pipelines/%d": pipeline.id,
        "jobs/%d": pipeline.jobs[0].id,
        "commits/%s": request.head,
    }
    query = f"?username=bob&from=main&to={request.head}"
    for method, template, *_ in ROUTES:
        assert template.encode() in client
        if method == "GET" and not template.endswith("trace"):
            path = template
            for part, value in values.items():
                path = path.replace(part, f"{part[:-2]}{value}")
            answer = get(lab, path.replace("%d", "1") + query + "&scope=all").json()
            fields = {key for keys, _ in leaves(answer) for key in keys if isinstance(key, str)}
            assert fields, template
            assert fields <= known, template


def test_each_field_that_the_plugin_reads_is_in_gitlabs_own_client():
    """Most have a default, so a wrong name would pass unnoticed."""
    known = set(re.findall(rb'json:"(\w+)', Path(tools.program("glab")).read_bytes()))
    read = {f for each in vars(models).values() for f in getattr(each, "__struct_fields__", ())}
    of_webhooks = {"object_kind", "object_attributes"}
    assert {field for field in read if field.encode() not in known} <= of_webhooks


@pytest.mark.slow
def test_glab_decodes_each_field_into_its_own_types_and_prints_the_same(busy, tmp_path):
    lab, project, request = busy
    glab, root = RealGlab(lab, tmp_path), f"projects/{quote(project.path, safe='')}"
    pipeline, there = request.head_pipeline.id, ["-R", project.url]
    cases = [
        (["repo", "view", project.url], root, None),
        (["mr", "view", 1, *there], f"{root}/merge_requests/1", None),
        (["issue", "view", 1, *there], f"{root}/issues/1", None),
        (["mr", "note", "list", 1, *there], f"{root}/merge_requests/1/discussions", None),
        (["ci", "get", "-p", pipeline, *there], f"{root}/pipelines/{pipeline}", None),
        (["ci", "get", "-p", pipeline, *there], f"{root}/pipelines/{pipeline}/jobs", "jobs"),
    ]
    lost = set()
    for command, path, part in cases:
        ran = glab(tmp_path, *command, "-F", "json")
        assert ran.returncode == 0, ran.stderr
        printed = json.loads(ran.stdout)
        kept = set(leaves(printed[part] if part else printed))
        lost |= {keys for keys, _ in set(leaves(get(lab, path).json())) - kept}
    assert lost == set()
