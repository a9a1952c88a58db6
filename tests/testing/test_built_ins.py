"""The built-ins keep the contracts too. Slack and Linear are checked among their own tests."""

import subprocess
from contextlib import contextmanager
from importlib import import_module
from itertools import count

import pytest

from tests.support import clis
from tests.support.github_standin import FullStandIn
from tests.support.provider_cases import provider_cases
from tests.support.steps import Shell
from zero_hub.testing import check_provider, check_source


def changes(make):
    numbers = count()

    def change():
        words = f"change-{next(numbers)}"
        make(words)
        return words

    return change


def test_github(start_hub):
    @contextmanager
    def outage():
        github.fail()
        yield
        github.faults.clear()

    with FullStandIn() as github:
        hub = start_hub(env=github.env, github=github.settings)
        github.now = hub.now
        pull = github.pull()
        check_source(hub, pull.url, changes(lambda words: pull.comment("bob", words)), outage)


def test_a_watched_file(hub):
    log = hub.folder / "app.log"

    def write(words):
        with log.open("a") as file:
            file.write(f"{words}\n")
        hub.advance(61)

    def watch(task):
        hub.ok("watch", "--file", log, "--alert", "change", task=task)

    check_source(hub, watch, changes(write))


def test_a_schedule(hub):
    start, rounds = hub.now(), count(1)

    def oversleep():
        number = next(rounds)
        hub.advance(start + number * 11 * 3600 + 20 - hub.now())
        return f"{number}h late"

    check_source(
        hub, lambda task: hub.ok("schedule", "Look", "--every", "10h", task=task), oversleep
    )


@pytest.mark.parametrize("version", ["newest", "lowest"])
@pytest.mark.parametrize("name", clis.NAMES)
def test_the_agent_clis(start_hub, model, name, version):
    def prepared(step):
        model.script(step)
        return "Go on"

    hub = start_hub()
    model.install(hub, name, allow=["Bash(./contract.sh)"])
    if version == "lowest":
        hub.configure(providers={name: {"command": [clis.oldest(name)]}})
        env = hub.env | hub.settings["providers"][name]["env"]
        said = subprocess.check_output([clis.oldest(name), "--version"], env=env, text=True)
        assert import_module(f"zero_{name}.account").LOWEST in said
    cases = provider_cases(name, hub, model)
    check_provider(hub, name, prepared, lambda line: prepared(Shell(line)), **cases)
