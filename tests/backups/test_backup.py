"""What a backup holds, and those that the hub makes by itself."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from zero_hub.store import database
from zero_hub.testing import Hub, wait_for

DAY = 86400
CONFIG = """# Mine
default_provider: recorder
providers:
  env:
    type: exec
    command: [cat]
    env: &keys
      # OLD_KEY: sk-secret-old
      API_KEY: sk-secret-new  # was sk-secret-older
  other: {type: exec, command: [cat], env: *keys}
"""


def test_it_goes_under_the_home_and_holds_no_secret(hub):
    task = hub.spawn()
    hub.ok("watch", "--", "printenv", "KEY", task=task, env={"KEY": "sk-secret-watched"})
    wait_for(lambda: any(log.read_text() for log in hub.home.glob("data/plugins/**/output.log")))
    (hub.home / "env").mkdir(exist_ok=True)
    for name in ("data/tokens.json", "env/t_a", "config.yaml.bak", ".env"):
        (hub.home / name).write_text('{"x": "sk-secret"}')
    (hub.home / "config.yaml").write_text(CONFIG)
    made = hub.data("hub", "backup")
    backup = Path(made["path"])
    assert (backup.parent, list(hub.folder.iterdir())) == (hub.home / "backups", [])
    assert made["leftOut"] == ["providers.env.env.API_KEY", "providers.other.env.API_KEY"]
    # The store has the conversation, and so whatever the task was told of the command's output.
    files = [each for each in backup.rglob("*") if each.is_file() and each.name != "hub.db"]
    assert [each for each in files if b"sk-secret" in each.read_bytes()] == []
    assert "# Mine" in (backup / "config.yaml").read_text()
    assert not (Path(hub.ok("hub", "backup")) / "backups").exists()
    assert "exists" in hub.fails("hub", "backup", backup)
    assert "inside the home" in hub.fails("hub", "backup", hub.home / "data/x")


def test_it_restores_into_a_new_home_and_names_the_settings_that_it_lacks(hub, tmp_path):
    task = hub.spawn()
    hub.ok("later", "save", "An idea", "--asked")
    (hub.home / "data/plugins/packages").mkdir()
    (hub.home / "data/plugins/packages/run").write_text("A plugin's")
    (hub.root / "dotfile.md").write_text("Linked")
    (hub.home / "loops").mkdir()
    (hub.home / "loops/daily.md").symlink_to("../../dotfile.md")
    (hub.home / "loops/gone.md").symlink_to("nowhere")
    (hub.home / "config.yaml").write_text(CONFIG)
    copy = Hub(tmp_path / "copy")
    restored = copy.zero("hub", "restore", hub.ok("hub", "backup", "backup"))
    assert "set these again: providers.env.env.API_KEY" in restored.stderr
    copy.start()
    try:
        assert copy.ok("result", task) == "ok"
        assert "An idea" in copy.ok("later", "list")
        assert copy.ok("loop", "daily") == "Linked"
        assert (copy.home / "data/plugins/packages/run").read_text() == "A plugin's"
    finally:
        copy.stop()


def test_the_hub_keeps_three_daily_ones_and_all_of_the_persons(hub):
    def daily():
        return sorted(hub.home.glob("backups/*-daily"))

    own, seen = Path(hub.ok("hub", "backup")), []
    for _ in range(5):
        hub.advance(DAY + 3600)
        seen.extend(wait_for(lambda: [each for each in daily() if each not in seen]))
    wait_for(lambda: daily() == seen[2:])
    assert own.exists()
    (store,) = [line for line in hub.zero("doctor").stdout.splitlines() if " store " in line]
    assert f"MiB. The newest backup is {seen[-1]}" in store


def test_a_store_is_backed_up_before_it_is_migrated(daemon, tmp_path):
    def tables(home):
        with closing(sqlite3.connect(home / "data/hub.db")) as store:
            return {name for (name,) in store.execute("SELECT name FROM sqlite_master")}

    daemon.ok("tasks")
    daemon.stop()
    assert not (daemon.home / "backups").exists()
    package = Path(database.__file__).parents[1]
    newer = shutil.copytree(package, tmp_path / "site/zero_hub")
    (newer / "store/migrations/9999_new.sql").write_text("CREATE TABLE added (id);")
    daemon.ok("tasks", env={"PYTHONPATH": str(newer.parent)})
    (backup,) = daemon.home.glob("backups/*-upgrade")
    assert tables(daemon.home) - tables(backup) == {"added"}
