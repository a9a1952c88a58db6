import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.ci_logs import EXIT, at, noisy_job, outputs, stamped, step
from zero_hub.api.forges import FailedStep, log_excerpt

TUNING = {each.name: each for each in outputs("tuning")}


def words(count):
    """Text that differs in more than its numbers."""
    return ["".join(chr(103 + int(digit)) for digit in str(n)) for n in range(count)]


@pytest.mark.parametrize("name", TUNING)
def test_each_tools_failures_are_kept_and_the_noise_is_not(name):
    log, failed = noisy_job(TUNING[name])
    excerpt = log_excerpt([log], failed)
    assert [text for text in TUNING[name].needed if text not in excerpt] == []
    assert excerpt.startswith("Run make test\n")
    assert excerpt.endswith("Error: Process completed with exit code 1.")
    noise = ["PASS", "✓", "... ok", "TestCase", "advisories", "FAIL_FAST", "git config", "2026-05"]
    assert [text for text in noise if text in excerpt] == []


def test_a_failure_far_from_the_end_is_found_in_bounded_memory():
    def log():
        yield step(0, "go test ./...", TUNING["go"].lines)
        for _ in range(8):
            yield stamped(1, [f"{word} failed to warm its cache {'.' * 200}" for word in some])
        yield from [b"x" * 100_000] * 100  # a line with no end
        yield b"\n" + stamped(2, [EXIT])

    some = words(1500)
    tracemalloc.start()
    excerpt = log_excerpt(log())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "Total() = 8, want 9" in excerpt
    assert peak < 3 << 20


def test_a_thousand_of_one_failure_leave_room_for_another():
    def same(numbers):
        report = "___ test_row[{0}] ___\n>  assert row({0})\nE   assert {0} == 0"
        return [line for n in numbers for line in report.format(n).split("\n")]

    other = ["___ test_rare ___", ">  connect()", "E   OSError: the disk is full"]
    excerpt = log_excerpt([step(0, "pytest", [*same(range(500)), *other, *same(range(500, 999))])])
    assert "\n".join(other) in excerpt
    assert "E   assert 0 == 0" in excerpt
    assert excerpt.count("test_row") < 20


def test_every_failing_test_of_many_is_named():
    names = [f"Test_{word}" for word in words(60)]
    lines = [f"--- FAIL: {name} (0.1s)\n" + "    a_test.go:1: detail\n" * 30 for name in names]
    excerpt = log_excerpt(["".join(lines).encode()])
    assert [name for name in names if f"{name} " not in excerpt] == []


def test_a_go_tests_first_complaint_outlasts_those_that_follow_from_it():
    lines = []
    for name in words(12):
        rest = [f"    a_test.go:9: {name}: got {word} {'.' * 80}" for word in words(30)]
        first = f"    a_test.go:5: {name} has no header"
        lines += [f"=== RUN   Test{name}", first, *rest, f"--- FAIL: Test{name} (0.1s)"]
    assert log_excerpt([step(0, "go test -v", lines)]).count("has no header") == 12


def test_a_line_that_the_runner_marked_is_kept_wherever_it_is():
    filler = words(3000)
    lines = [*filler, "##[error]The title must start with a verb", *filler, EXIT]
    assert "Error: The title must start with a verb" in log_excerpt([step(0, "lint", lines)])


ALLOWED = step(0, "make audit", ["error: allowed", EXIT])
ALWAYS = step(20, "make upload", ["error: no report to upload", EXIT])


def test_only_the_step_that_failed_the_job_is_shown():
    log = [ALLOWED, step(10, "make test", ["the cause", EXIT]), ALWAYS]
    assert log_excerpt(log, FailedStep("Test", at(10), at(11))) == (
        "Run make test\nthe cause\nError: Process completed with exit code 1."
    )


def test_a_log_that_ends_inside_the_failed_step():
    log = [ALLOWED, step(10, "make test", ["the last words"])]
    assert log_excerpt(log, FailedStep("Test", at(10), at(99))) == "Run make test\nthe last words"


def test_a_failure_before_the_first_step_of_the_workflow():
    set_up = stamped(0, ["Runner 2.330"]) + stamped(5, ["##[error]Docker pull failed"])
    log = [set_up, stamped(5, ["Post job cleanup.", "Removing the network"])]
    excerpt = log_excerpt(log, FailedStep("Initialize containers", at(2), at(5)))
    assert excerpt == "Runner 2.330\nError: Docker pull failed"


def test_steps_in_one_second_are_told_apart_by_name_or_else_both_shown():
    log = [ALLOWED, step(0, "make test", ["the cause", EXIT])]
    assert "allowed" not in log_excerpt(log, FailedStep("Run make test", at(0), at(0)))
    for unsure in (FailedStep("Test", at(0), at(0)), None):
        assert "allowed" in log_excerpt(log, unsure)
        assert "the cause" in log_excerpt(log, unsure)


def test_a_step_that_only_exits_comes_with_the_failure_that_it_passes_on():
    excerpt = log_excerpt([ALLOWED, step(9, "exit 1", [EXIT])], FailedStep("Gate", at(9), at(9)))
    assert "error: allowed" in excerpt
    assert "Run exit 1" in excerpt


def test_a_scripts_own_group_is_no_step():
    groups = ["##[group]Run tests", "the cause", "##[endgroup]", "##[group]Run report", "none"]
    assert "Run tests\nthe cause" in log_excerpt([step(0, "./ci", [*groups, EXIT])])


def test_a_long_table_does_not_push_a_plainly_worded_cause_out():
    table = [f"module_{n}.py  {n}  100%" for n in range(500)]
    assert log_excerpt([step(0, "./ci", ["Coverage is too low", *table, EXIT])]).split("\n") == [
        "Run ./ci",
        "Coverage is too low",
        *table[:2],
        "…",
        table[-1],
        "Error: Process completed with exit code 1.",
    ]


def test_a_job_that_was_cancelled_shows_where_it_stood():
    lines = [*words(500), "waiting for the database", "##[error]The operation was canceled."]
    log = [step(0, "make test", lines), stamped(601, ["Post job cleanup.", "done"])]
    assert log_excerpt(log, FailedStep("Test", at(0), at(600))).endswith(
        "waiting for the database\nError: The operation was canceled."
    )


@pytest.mark.parametrize("prefix", ["", "2026-05-01T10:00:00.123456Z 01O "])
def test_gitlabs_sections(prefix):
    def section(name, *lines):
        start, end = (f"section_{edge}:1777629600:{name}" for edge in ("start", "end"))
        return [f"{start}[collapsed=true]\r\x1b[0K{lines[0]}", *lines[1:], f"{end}\r\x1b[0K"]

    lines = [
        *section("get_sources", "Getting source", "error: a retry"),
        *section("step_script", "$ make", *section("own", "Tests", *TUNING["cargo"].lines)),
        *section("upload_artifacts_on_failure", "Uploading", "ERROR: No files to upload"),
        "ERROR: Job failed: exit code 1",
    ]
    excerpt = log_excerpt(f"{prefix}{line}\n".encode() for line in lines)
    assert [text for text in TUNING["cargo"].needed if text not in excerpt] == []
    assert [text for text in ("section_", "retry", "upload", "01O") if text in excerpt] == []


def test_workflow_commands_as_a_script_writes_them():
    log = b"::group::Run make\nmake\n::endgroup::\n10%\r99%\rbuilt\r\n::error file=a.c::no b"
    assert log_excerpt([log]) == "Run make\nbuilt\nError: no b"


PIECES = ["##[error]", "##[group]Run x", "##[endgroup]", "\n", "\n", "\r", "Error: ", "é" * 900]
PIECES += ["\x1b[1m", "=== RUN T", "--- PASS: T", "section_start:1:a\r", " "]


@settings(deadline=None)
@given(st.lists(st.sampled_from(PIECES)), st.integers(1, 3000), st.integers(0, 5000))
def test_it_is_bounded_plain_and_the_same_however_the_log_arrives(pieces, size, limit):
    log = "".join(pieces * 3).encode()
    excerpt = log_excerpt([log], limit=limit)
    assert len(excerpt) <= limit
    assert "\x1b" not in excerpt
    chunks = (log[start : start + size] for start in range(0, len(log), size))
    assert log_excerpt(chunks, limit=limit) == excerpt
