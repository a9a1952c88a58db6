import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docs import generate
from zero_hub import api, testing
from zero_hub.api import agents, forges

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", generate.PAGES)
def test_the_reference_is_current(name):
    assert (ROOT / "docs" / name).read_text() == generate.PAGES[name](), "run `make docs`"


@pytest.mark.parametrize("package", [api, agents, forges, testing])
def test_every_public_name_has_a_doc(package):
    found = [each for nodes in generate.definitions(package).values() for each in nodes]
    assert {name for name, _, doc in found if doc} == set(package.__all__) - generate.FROM_TYPER


@pytest.mark.parametrize("package", [api, agents, forges, testing])
def test_every_public_method_has_a_doc(package):
    found = [node for nodes in generate.definitions(package).values() for _, node, _ in nodes]
    assert not [
        f"{kind.name}.{name}"
        for kind in found
        if isinstance(kind, ast.ClassDef)
        for name, member, doc in generate.documented(kind.body)
        if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef)
        and not (doc or name == "__init__")
    ]


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"


def test_the_tutorial_works_as_written(daemon):
    source, more, lines, _page, test = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S
    )
    (daemon.folder / "releases.py").write_text(source + more + lines)
    (daemon.folder / "test_releases.py").write_text(test)
    pytest_run = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"]
    subprocess.run(pytest_run, cwd=daemon.folder, env=daemon.env, check=True)
    daemon.ok("plugin", "install", "releases.py")
    daemon.ok("config", "set", "releases.channel", "beta")
    daemon.ok("auth", "releases", stdin="a-long-token")
    assert daemon.data("releases", "status") == {"channel": "beta", "signedIn": True}
    assert "- `zero follow release:URL` wakes" in (daemon.home / "data/instructions.md").read_text()


def test_the_feed_example_is_short():
    assert len((ROOT / "examples/zero-feed/zero_feed.py").read_text().splitlines()) <= 25
