import pytest

from zero_hub.api import Settings, hookimpl
from zero_hub.testing import Daemon


def test_a_plugin_that_fails_on_import_is_set_aside_and_named(tmp_path):
    site = tmp_path / "site"
    (site / "bad-1.2.dist-info").mkdir(parents=True)
    (site / "bad-1.2.dist-info/METADATA").write_text("Name: bad\nVersion: 1.2\n")
    (site / "bad-1.2.dist-info/entry_points.txt").write_text(
        "[zero_hub]\nbad = bad\nquits = quits\n"
    )
    (site / "bad.py").write_text("import not_installed")
    (site / "quits.py").write_text("raise SystemExit(3)")
    daemon = Daemon(tmp_path, {"PYTHONPATH": str(site)})
    daemon.configure(bad={"its": "settings"})
    try:
        health = {p["name"]: p["health"] for p in daemon.data("plugin", "list")["plugins"]}
    finally:
        daemon.stop()
    assert health["bad"] == "set aside: ModuleNotFoundError: No module named 'not_installed'"
    assert health["quits"] == "set aside: SystemExit: 3"
    assert health["exec"] == "ok"


class Misspelt:
    @hookimpl
    def zero_source(self):
        return []


class WrongType:
    @hookimpl
    def zero_sources(self):
        return ["a source"]


@pytest.mark.parametrize(
    ("plugin", "why"), [(Misspelt(), "zero_source"), (WrongType(), "list of Source")]
)
def test_a_wrong_hook_is_named(start_hub, plugin, why):
    listed = start_hub({"mine": plugin}).ok("plugin", "list").splitlines()
    assert why in next(line for line in listed if line.startswith("mine") and "set aside" in line)


def test_a_plugin_cannot_take_a_section_of_the_hub_s_settings(start_hub):
    class Mine:
        @hookimpl
        def zero_settings(self):
            return Settings

    hub = start_hub({"tasks": Mine()})
    assert "section of that name" in hub.ok("plugin", "list")
    assert hub.ok("config", "get", "tasks.keep_awake") == "false"
