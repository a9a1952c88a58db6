import pytest

from zero_hub.api.agents import Program, Project
from zero_opencode import trust


@pytest.mark.parametrize(
    ("settings", "asked", "waits"),
    [
        ('\ufeff{"model": "a/b", /* mine */ "permission": {"bash": "deny"},}\r\n', False, False),
        ('{"permission": "allow"}', True, False),
        ('{"mcp": {"a": {"headers": {"key": "{env:KEY}"}}}, "plugin": []}', True, False),
        ('{"\\u0070lugin": ["a"]}', True, True),
        ('{"plu{env:UNSET}gin": ["a"]}', True, True),
        ('{/* *{env:UNSET}/ "plugin": ["a"] /* */}', True, True),
        ("{not JSON", True, True),
    ],
)
def test_settings_that_may_name_a_plugin_make_the_task_wait(tmp_path, settings, asked, waits):
    (tmp_path / "opencode.jsonc").write_text(settings, "utf-8")
    program = Program(("opencode",), {"HOME": str(tmp_path / "home")})
    (folder := tmp_path / "project").mkdir()
    assert trust.folder_programs(Project.around(folder), program).files == ()  # above HOME
    (tmp_path / "opencode.jsonc").rename(folder / "opencode.jsonc")
    found = trust.folder_programs(Project.around(folder), program)
    assert (bool(found.files), found.unavoidable) == (asked, waits)
