import ast
import asyncio
import re
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

from docs import generate
from tests.support.tracker import Tracker, add_rule, fates, started
from zero_hub import api, testing
from zero_hub.api import agents, forges
from zero_hub.testing import wait_for

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs/plugins.md").read_text()
EXAMPLES = re.findall(r"```python\n(.*?)```", GUIDE, re.S)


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


def test_a_property_is_documented_as_an_attribute():
    assert "- `folder: Path`: A private folder" in generate.api_page()
    providers = generate.provider_page()
    assert "- `in_turn: bool`: " in providers
    assert "- `def folder(variable: str, usual: str) -> Path`: " in providers


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for link, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)", page.read_text()):
            target = page.parent / link if link else page
            assert target.exists(), f"{page.name} links to {link}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {link}#{anchor}"


def test_the_readme_lists_every_page():
    manual = (ROOT / "README.md").read_text().partition("## The manual")[2]
    assert not [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in manual]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_the_architecture_names_every_package_and_only_files_that_exist():
    text = (ROOT / "docs/architecture.md").read_text()
    packages = {path.parent.name for path in ROOT.glob("zero_hub/*/__init__.py")}
    assert set(re.findall(r"^  (\w+)/", text, re.M)) == packages
    for path in re.findall(r"`([\w./]+(?:\.py|/))`", text):
        assert (ROOT / path).exists() or (ROOT / "zero_hub" / path).exists(), path


@pytest.mark.slow
def test_the_tutorial_works_as_written(daemon):
    source, more, lines, _page, service, notifier, provider, _claims, test = EXAMPLES
    (daemon.folder / "releases.py").write_text(
        source + more + lines + service + notifier + provider
    )
    (daemon.folder / "test_releases.py").write_text(test)
    pytest_run = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"]
    subprocess.run(pytest_run, cwd=daemon.folder, env=daemon.env, check=True)
    daemon.ok("plugin", "install", "-e", "releases.py")
    daemon.ok("config", "set", "releases.channel", "beta")
    daemon.ok("auth", "releases", stdin="a-long-token")
    assert daemon.data("releases", "status") == {"channel": "beta", "signedIn": True}
    assert "- `zero follow release:URL` wakes" in (daemon.home / "data/instructions.md").read_text()
    wait_for(lambda: "0 open" in daemon.zero("pad", "read", "open-tasks").stdout)
    daemon.ok("ask", "Ship it?", "--async")
    log = daemon.home / "data/plugins/releases/notices.log"
    wait_for(lambda: log.exists() and "Ship it?" in log.read_text())
    daemon.ok("wait", task := daemon.ok("spawn", "--provider", "parrot", "Hello"))
    assert daemon.ok("result", task) == "Hello"


def test_every_hook_has_an_example():
    hooks = {name for name in vars(api.Hooks) if name.startswith("zero_")}
    assert set(re.findall(r"@hookimpl\ndef (\w+)", "".join(EXAMPLES))) == hooks


def test_the_example_of_item_claims_starts_one_task_between_two_hubs(start_hub, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    (code,) = (each for each in EXAMPLES if "zero_item_claims" in each)
    exec(code, vars(share := ModuleType("share")))
    tracker, hubs = Tracker(), []
    for name in ("desk", "laptop"):
        settings = {"folder": str(shared), "computer": name}
        hubs.append(hub := start_hub({"share": share, "feed": tracker}, share=settings))
        add_rule(hub, "--pool=team")
    desk, laptop = hubs
    laptop.ok("rule", "pause", "fix")
    tracker.label(1)
    desk.poll()
    started(desk, 1)
    laptop.ok("rule", "resume", "fix")
    wait_for(lambda: fates(laptop) == ["started nothing: desk has its item"])
    laptop.ok("rule", "resume", "fix", "--take", "https://feed.test/1")
    started(laptop, 1)


def test_ctx_call_returns_what_the_guide_says(start_hub):
    contexts = []

    class Keeper:
        @api.hookimpl
        def zero_services(self):
            return [contexts.append]

    hub = start_hub({"keeper": Keeper()})
    ctx, names = wait_for(lambda: contexts)[0], {"folder": str(hub.folder), "task": hub.spawn()}
    hub.ok("ask", "Ship it?", "--async")
    rows = re.findall(r'^\| `(".*?)` \| (.*) \|$', GUIDE, re.M)
    assert len(rows) == 5
    for arguments, said in rows:
        data = asyncio.run(ctx.call(*eval(f"[{arguments}]", names)))
        inner = [each[0] for each in data.values() if each and isinstance(each, list)]
        assert set(re.findall(r"`(\w+)`", said)) <= set(data).union(*inner), arguments
    with pytest.raises(api.ZeroError) as raised:
        asyncio.run(ctx.call("result", "nobody"))
    assert raised.value.code == "not_found"


def test_the_feed_example_is_short():
    assert len((ROOT / "examples/zero-feed/zero_feed.py").read_text().splitlines()) <= 25
