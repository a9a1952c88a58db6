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
