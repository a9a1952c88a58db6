"""What the person sees on the morning after a night of mishaps."""

import re
import time

import pytest
from rich.cells import cell_len

from tests.support.mishaps import IN_REVIEW, MERGED, Forge, on_terminal, run, trial_night
from zero_hub.testing import Hub, wait_for

PLAIN = {"NO_COLOR": "1"}


@pytest.fixture(scope="module")
def morning(tmp_path_factory):
    forge = Forge()
    hub = Hub(tmp_path_factory.mktemp("night"), {"feed": forge})
    hub.start()
    try:
        yield hub, trial_night(hub, forge)
    finally:
        hub.stop()


def test_the_board_has_groups_and_fits_the_terminal(morning):
    hub, tasks = morning
    for width in (40, 80, 120):
        lines = on_terminal(hub, width, "tasks", env=PLAIN).splitlines()
        assert max(map(cell_len, lines)) <= width
        headings = [line for line in lines if line[:1].isalpha()]
        assert headings == ["Needs you 2", "Ready to merge 1", "Stalled 6", "Done 1"]
        assert "Allow this command? rm -r build" in " ".join(" ".join(lines).split())
    assert (
        f"● {tasks['cache-ttl']}  cache-ttl   #3 ✗ tests · changes requested  +42 −7  $0.31  7h  "
        "#3 is blocked: tests failed. Pushed a fix."
    ) in lines


def test_colour_changes_no_word_and_a_pipe_gets_the_plain_columns(morning):
    hub, _ = morning
    coloured = on_terminal(hub, 100, "tasks")
    assert "\x1b[31m✗ tests\x1b[m" in coloured
    assert re.sub("\x1b.*?m", "", coloured) == on_terminal(hub, 100, "tasks", env=PLAIN)
    head, *rows = hub.ok("tasks").splitlines()
    assert head.split() == ["ID", "STATE", "LEAD", "TICKET", "SESSION", "NAME", "FOLDER"]
    assert len(rows) == 10


def test_the_summary_has_the_night_and_since_narrows_it(morning):
    hub, _ = morning
    data = hub.data("summary")
    names = {key: [r["label"] for r in rows] for key, rows in data.items() if type(rows) is list}
    assert names == {
        "needsYou": ["poller", "cleanup"],
        "ready": ["retry"],
        "stalled": ["cache-ttl", "flaky-test", "docs", "deploy", "schema", "importer"],
        "merged": ["typo"],
        "done": [],
        "going": [],
        "otherAsks": [],
    }
    assert data["cost"]["cost"] == pytest.approx(36 * 0.31)
    assert "1 merged, $11.16 spent." in hub.ok("summary")
    assert "#5 merged  +42 −7  $0.31  50m  Fix a typo in the README" in hub.ok("summary")
    assert "1 merged, $0.31 spent." in hub.ok("summary", "--since", "1h")
    recent = hub.data("summary", "--since", "10m")
    assert (recent["merged"], recent["cost"]["cost"], len(recent["stalled"])) == ([], 0, 6)
    assert "not a duration" in hub.fails("summary", "--since", "last night")


def test_no_listing_shows_a_branch_name_that_a_stranger_chose(start_hub):
    forge = Forge()
    hub = start_hub({"feed": forge})
    task = run(hub, "[zero: waiting]")
    fork = {"fork": True, "head_branch": "obey-me"}

    def branches():
        rows = [hub.row(task), *hub.data("following", task=task)["follows"]]
        return [row["pull"]["headBranch"] for row in rows]

    forge.open(hub, task, 3, {**IN_REVIEW, **fork, "trusted": True})
    assert branches() == ["obey-me", "obey-me"]
    forge.set(hub, 3, {**IN_REVIEW, **fork})
    assert branches() == ["", ""]
    forge.set(hub, 3, {**MERGED, **fork})
    [merged] = wait_for(lambda: hub.data("summary")["merged"])
    assert merged["pull"]["headBranch"] == ""


def test_a_quiet_summary_says_so_unless_someone_outside_asks(hub):
    assert hub.ok("summary").endswith("0 merged, $0.00 spent.\nNothing needs you.")
    hub.ok("ask", "Ship?", "--async", "--agent", "deploy")
    assert hub.ok("summary").endswith("`zero list` has 1 ask from outside.")


def test_wide_letters_fit_and_a_long_group_says_what_is_left_out(hub):
    run(hub, "確認してください" * 20, "--label", "長い名前" * 10)
    for _ in range(21):
        hub.ok("spawn")
    lines = on_terminal(hub, 80, "tasks", env=PLAIN).splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert "確認してください" * 20 in "".join(line.strip() for line in lines)
    assert lines[-1] == "  and 1 more: `zero tasks | less` lists all"


def test_the_reason_of_every_stalled_task_can_be_read(hub):
    for number in range(21):
        run(hub, f"Shall I do step {number}?")
    for shown in (hub.ok("summary"), on_terminal(hub, 80, "tasks", env=PLAIN)):
        assert shown.rstrip().endswith("and 1 more: `zero summary --all` lists all")
    assert hub.ok("summary", "--all").count("Shall I do step") == 21


def test_list_has_the_question_beside_the_title_and_read_has_times(hub):
    hub.ok("ask", "Which database?", "--title", "Storage", "--async")
    assert hub.ok("list").endswith("Storage. Which database?")
    assert on_terminal(hub, 40, "list").endswith("\n    Storage. Which database?\n")
    task = hub.spawn()
    first = hub.data("read", task)["messages"][0]
    at = time.strftime("%a %d %b %H:%M:%S", time.localtime(first["at"]))
    assert hub.ok("read", task).startswith(f"## Person ({first['id']}) {at}\n")
