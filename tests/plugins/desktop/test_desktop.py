import pytest

from zero_hub.testing import wait_for

QUESTION = '-u <b>"x" & \\n?'


@pytest.mark.parametrize(
    ("program", "last"),
    [("notify-send", '-u &lt;b&gt;"x" &amp; \\\\n?'), ("osascript", QUESTION)],
)
def test_a_new_ask_is_shown_as_text(start_hub, tmp_path, program, last):
    seen = tmp_path / "seen"
    (tmp_path / program).write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >> {seen}\n")
    (tmp_path / program).chmod(0o755)
    hub = start_hub(env={"PATH": str(tmp_path)})
    hub.ok("ask", QUESTION, "--async", "--agent", "bot")
    lines = wait_for(lambda: seen.exists() and seen.read_text()).splitlines()
    assert lines[-2:] == ["Zero: bot asks", last]


def test_a_failure_shows_in_the_plugin_s_health(start_hub, tmp_path):
    (tmp_path / "notify-send").write_text("#!/bin/sh\necho No bus >&2; exit 1\n")
    (tmp_path / "notify-send").chmod(0o755)
    hub = start_hub(env={"PATH": str(tmp_path)})
    hub.ok("ask", "Name?", "--async")
    wait_for(lambda: "notify-send failed: No bus." in hub.ok("plugin", "list"))
