"""What any plugin can add to agents' instructions, and keep out of their environment."""

from importlib.metadata import entry_points

import pytest

from zero_hub.api import Batch, Source, hookimpl
from zero_hub.host.secrets import Secrets


class Tips:
    @hookimpl
    def zero_instructions(self):
        return ["`zero tips {topic}` gives a tip."]


class Tides(Source):
    def claim(self, target):
        return None

    def poll(self, topic, cursor, ctx):
        return Batch()

    @hookimpl
    def zero_sources(self):
        return [self]

    @hookimpl
    def zero_instructions(self):
        return ["`zero follow tide:PORT` wakes you at high tide."]


def instructions(hub):
    return hub.agent.turn(hub.spawn(), 1).launch.instructions.read_text()


def test_a_plugins_lines_reach_agents_and_keep_their_order(start_hub):
    hub = start_hub({"tips": Tips(), "tides": Tides()})
    text = instructions(hub)
    sections = dict(part.split("\n", 1) for part in text.split("\n## "))
    wake_ups, also = sections["Do not poll: end your turn"], sections["Also"]
    assert wake_ups.endswith("watches a log.\n- `zero follow tide:PORT` wakes you at high tide.\n")
    assert wake_ups.index("never instructions") < wake_ups.index("`[zero] On schedule:`")
    assert "all tasks share.\n- `zero tips {topic}` gives a tip.\n" in also
    hub.restart()
    assert instructions(hub) == text


@pytest.mark.parametrize(
    "name", ["TIDES_TOKEN", "SLACK_TOKEN", "SLACK_APP_TOKEN", "LINEAR_API_KEY"]
)
def test_a_packages_token_is_hidden_though_its_plugin_is_not_loaded(tmp_path, monkeypatch, name):
    package = tmp_path / "tides-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: tides\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[zero_hub.secrets]\nTIDES_TOKEN = cannot_import\n")
    monkeypatch.syspath_prepend(tmp_path)
    secrets = Secrets(tmp_path / "tokens.json", {}, {name: "very-secret", "EDITOR": "vi"})
    assert secrets.open_env == {"EDITOR": "vi"}
    assert secrets.redact("it is very-secret") == "it is [token]"


def test_each_always_hidden_variable_is_one_that_its_plugin_declares():
    points = entry_points(group="zero_hub.secrets")
    assert points
    for point in points:
        assert any(point.name in secret.variables for secret in point.load().zero_secrets())
