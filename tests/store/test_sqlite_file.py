import subprocess
import sys

OPEN = """
import sys
from pathlib import Path
from zero_hub.api import ZeroError
from zero_hub.store.sqlite_file import migrate_in_child, open_database

path, scripts = Path(sys.argv[1]), {f"{n:04}": sql for n, sql in enumerate(sys.argv[2:], 1)}
migrate_in_child(path, scripts)
try:
    print(open_database(path, scripts).execute("SELECT * FROM notes").fetchall())
except ZeroError as error:
    print(error.code)
print("sqlite_utils" in sys.modules)
"""
TABLE = "CREATE TABLE notes (text TEXT)"


def opened(path, *scripts):
    argv = [sys.executable, "-c", OPEN, path, *scripts]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout.splitlines()


def test_a_child_migrates_so_that_the_library_is_not_loaded(tmp_path):
    path = tmp_path / "plugin.db"
    assert opened(path, TABLE) == ["[]", "False"]
    assert opened(path, TABLE, "INSERT INTO notes VALUES ('é')") == ["[('é',)]", "False"]
    assert opened(path, TABLE) == ["store_too_new", "False"]


def test_a_migration_that_fails_in_the_child_is_reported_and_leaves_nothing(tmp_path):
    path = tmp_path / "plugin.db"
    assert opened(path, TABLE, "INSERT INTO notes VALUES ('a'); WRONG")[0] == "store_unusable"
    assert opened(path, TABLE) == ["[]", "False"]
