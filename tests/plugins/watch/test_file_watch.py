"""A watched file, poll by poll. The cursor goes through its stored form each time."""

import gzip
import os
import shutil
import tempfile
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_hub.api import InvalidInput, Trouble
from zero_watch import file_watch, matcher, scanner
from zero_watch.model import FileWatch, decode
from zero_watch.rotation import OpenFiles


class Log:
    def __init__(self, folder, **options):
        self.path = folder / "app.log"
        self.now = 1000.0
        self.watch = FileWatch("w_1", self.now, str(self.path), grew_at=self.now, **options)
        self.files = OpenFiles()
        self.done = False
        self.changed = 1_000_000
        self.keys = set()

    def write(self, data, name="app.log"):
        with self.path.with_name(name).open("ab") as file:
            file.write(data.encode() if isinstance(data, str) else data)
        self.stamp(name)

    def stamp(self, name):
        """File times are coarse, and a test is quicker than any program that rotates logs."""
        self.changed += 1
        os.utime(self.path.with_name(name), (self.changed, self.changed))

    def copy_and_truncate(self, name):
        shutil.copy(self.path, self.path.with_name(name))
        self.stamp(name)
        self.path.write_text("")
        self.stamp("app.log")

    def move(self, to, name="app.log"):
        return self.path.with_name(name).rename(self.path.parent / to)

    def restart(self):
        self.files = OpenFiles()

    def events(self, after=1):
        self.now += after
        events = []
        while True:
            batch = file_watch.poll(self.watch, self.files, self.now)
            self.watch, self.done = decode(batch.cursor), batch.done
            events += batch.events
            if batch.wait != 0 or batch.done:
                assert self.keys.isdisjoint(event.key for event in events)
                self.keys.update(event.key for event in events)
                return events

    def lines(self, after=60):
        return [line for event in self.events(after) for line in event.body.split("\n")]


@pytest.fixture
def log(tmp_path):
    log = Log(tmp_path, alerts=("ERROR",))
    log.write("ERROR 0\n")
    assert log.lines() == ["ERROR 0"]
    return log


@pytest.fixture(params=["running", "restarted"])
def meanwhile(request, log):
    return log.restart if request.param == "restarted" else lambda: None


def test_alerts_come_once_a_minute_with_those_between_counted_and_sampled(log):
    for start in (1, 501):
        log.write("".join(f"ERROR {n}\nfine\n" for n in range(start, start + 500)))
        assert log.events(29) == []
    log.restart()
    [event] = log.events(2)
    assert event.text == f"1,000 matching lines in {log.path}"
    ends = [f"ERROR {n}" for n in (*range(1, 11), *range(991, 1001))]
    assert event.body.split("\n") == [*ends[:10], "[980 more]", *ends[10:]]
    assert log.events(600) == []


def test_until_brings_the_held_alerts_and_ignores_what_follows(tmp_path):
    log = Log(tmp_path, alerts=("ERROR", r"/^warn\b/i"), until=(r"/exit \d+$/",))
    log.write("ERROR a\n")
    assert log.lines() == ["ERROR a"]
    log.write("WARN b ERROR\nno warn\nexit code\nWarn c\nERROR exit 3\nERROR d\n")
    assert log.lines(1) == ["WARN b ERROR", "Warn c", "ERROR exit 3"]
    assert log.done


def test_quiet_is_said_once_for_each_silence(tmp_path):
    log = Log(tmp_path, quiet=300)
    assert "does not exist" in log.events(300)[0].text
    log.write("step 1\n")
    assert log.events() == log.events(299) == []
    [event] = log.events(1)
    assert (event.text, event.body) == (f"{log.path} has not grown for 5m", "It ends with:\nstep 1")
    assert log.events(3000) == []
    assert not log.done


def test_rotation_by_renaming(log, meanwhile):
    log.write("ERROR 1\n")
    log.move("app.log.1")
    log.write("ERROR 2\n")
    meanwhile()
    assert log.lines() == ["ERROR 1", "ERROR 2"]
    log.write("ERROR from a writer that has not reopened\n", "app.log.1")
    meanwhile()
    assert log.lines() == ["ERROR from a writer that has not reopened"]
    assert log.lines(600) == []
    assert len(log.watch.places) == 1


def test_rotation_by_copying_and_truncating(log, meanwhile):
    log.write("ERROR 1\n")
    shutil.copy(log.path, f"{log.path}.1")
    log.path.write_text("ERROR 2, and the file is longer than it was\n")
    meanwhile()
    assert log.lines() == ["ERROR 1", "ERROR 2, and the file is longer than it was"]
    assert log.lines() == []


def test_a_copy_made_before_the_last_read_is_not_read_again(log):
    log.write("fine\n" * 100)
    shutil.copy(log.path, f"{log.path}.1")
    log.write("ERROR 1\n")
    assert log.lines() == ["ERROR 1"]
    log.path.write_text("ERROR 2\n")
    assert log.lines() == ["ERROR 2"]


def test_a_file_that_was_empty_when_last_read_is_copied_and_truncated(log, meanwhile):
    log.copy_and_truncate("app.log.2")
    assert log.lines() == []
    log.write("ERROR 1\n")
    log.copy_and_truncate("app.log.1")
    log.write("ERROR 2\n")
    meanwhile()
    assert log.lines() == ["ERROR 1", "ERROR 2"]
    assert log.lines() == []


def test_a_rotated_file_is_not_read_again_when_the_new_one_first_grows(log):
    log.move("app.log.1")
    log.write("")
    assert log.lines() == []
    log.write("ERROR 1\n", "app.log.1")
    assert log.lines() == ["ERROR 1"]
    assert log.lines(600) == []
    log.write("ERROR 2\n")
    assert log.lines() == ["ERROR 2"]


def test_several_rotations_between_two_reads(log, meanwhile):
    log.write("ERROR ancient\n", "app.log.9")
    os.utime(f"{log.path}.9", (1, 1))
    log.write("ERROR 1\n")
    oldest = log.move("app.log.2")
    log.write("ERROR 2\n", "app.log.1")
    log.write("ERROR 3\n")
    log.write("ERROR of another program\n", "app-other.log")
    packed = Path(f"{oldest}.gz")
    packed.write_bytes(gzip.compress(oldest.read_bytes()))
    shutil.copystat(oldest, packed)
    oldest.unlink()
    meanwhile()
    assert log.lines() == ["ERROR 1", "ERROR 2", "ERROR 3"]
    meanwhile()
    assert log.lines() == []


def test_a_deleted_file_is_read_to_its_end(log):
    log.write("ERROR 1\n")
    log.path.unlink()
    assert log.lines() == ["ERROR 1"]
    log.write("ERROR 2\n")
    assert log.lines() == ["ERROR 2"]


def test_a_file_that_went_elsewhere_while_the_hub_was_down_is_reported(log):
    (log.path.parent / "old").mkdir()
    log.restart()
    log.move("old/app.log")
    log.write("ERROR 1\n")
    gone, alert = log.events(60)
    assert "while the hub was not running" in gone.text
    assert alert.body == "ERROR 1"


def test_truncation(log, meanwhile):
    log.path.write_text("ERROR\n")
    meanwhile()
    assert log.lines() == ["ERROR"]


def test_truncation_under_a_writer_that_keeps_its_offset(log):
    with log.path.open("r+b") as file:
        file.truncate(0)
        file.seek(300_000)
        file.write(b"ERROR 1\n")
    assert log.lines() == ["ERROR 1"]


def test_a_half_written_line_is_passed_on_whole_and_once(log):
    log.write("an ERR")
    assert log.lines() == log.lines() == []
    log.write("OR that")
    assert log.lines(1) == []
    log.restart()
    log.write(" ends\n")
    assert log.lines(1) == ["an ERROR that ends"]


def test_a_last_line_with_no_end_counts_once_it_stands_still(tmp_path):
    log = Log(tmp_path, alerts=("ERROR",), until=("Password:",))
    log.write("ERROR 1")
    assert log.lines() == []
    assert log.lines(5) == ["ERROR 1"]
    log.write(" goes on\nPassword:")
    assert log.lines() == []
    assert log.lines(5) == ["Password:"]
    assert log.done


@pytest.mark.parametrize(
    "data",
    [
        b"ERROR: x\r\nfine\r\n",
        b"10%\r20%\rERROR: x\r",
        b"\xef\xbb\xbfERROR: x\n",
        b"caf\xe9 \xff\xfe\nERROR: x\n",
        b"\x1b[1;31mERROR\x1b[0m: x\n",
    ],
)
def test_lines_as_programs_write_them(tmp_path, data):
    log = Log(tmp_path, alerts=("/^ERROR: x$/",))
    log.write(data)
    assert log.lines() == ["ERROR: x"]


@pytest.mark.parametrize("line", ["at caf\xe9", "at cafe\u0301", "at caf\xe9  \t"])
def test_a_line_matches_as_it_looks(line):
    block = matcher.LogBlock(f"at cafe\n{line}\n".encode())
    for typed in ["caf\xe9", "cafe\u0301", "/caf\xe9$/", "/CAFE\u0301$/i"]:
        assert matcher.LineMatcher().find(block, [typed]) == [1]


def test_a_huge_line_is_searched_in_flat_memory_and_shown_where_it_matches(log):
    log.write(b"x" * (scanner.BLOCK_BYTES - 2) + b"ERROR here" + b"y" * 10_000_000 + b"ERROR\n")
    tracemalloc.start()
    [event] = log.events(60)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert event.text.startswith("1 matching line ")
    assert "xERROR herey" in event.body
    assert len(event.body) < 500
    assert peak < 3_000_000


def test_a_burst_is_read_over_several_polls(log, monkeypatch):
    monkeypatch.setattr(scanner, "_SLICE_SECONDS", -1)
    log.write("an ERROR é\nfine\n" * 50_000)
    assert file_watch.poll(log.watch, log.files, log.now).wait == 0
    assert log.events() == []
    assert log.events(60)[0].text.startswith("50,000 matching lines")


def test_a_slow_pattern_skips_the_line_and_a_hopeless_one_is_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(matcher, "_LINE_SECONDS", 0.05)
    log = Log(tmp_path, alerts=("/(a|aa)+$/",))
    hard = "a" * 80 + "b\n"
    log.write(f"{hard}aa\n")
    slow, alert = log.events()
    assert "too slow on some lines" in slow.text
    assert alert.body == "aa"
    monkeypatch.setattr(matcher, "_BLOCK_SECONDS", 0.1)
    log.write(hard * 1000)
    assert "no longer looked for" in log.events()[0].text
    assert log.done


@pytest.mark.parametrize(
    "typed",
    ["", "a\nb", "x" * 1001, "/(/", "/a{999999999}/", "/((a{999}){999}){999}/"],
    ids=range(6),
)
def test_what_cannot_be_looked_for_is_refused(typed):
    with pytest.raises(InvalidInput):
        matcher.check(typed)


@pytest.mark.parametrize("typed", ["/", "//", "/usr/bin", "a.*(", "[x]"])
def test_anything_but_a_pattern_is_text(typed):
    assert matcher.LineMatcher().find(matcher.LogBlock(f"ax\nsee {typed}\n".encode()), [typed]) == [
        1
    ]


def test_a_link_may_not_be_turned_to_another_folder(tmp_path):
    (tmp_path / "logs").mkdir()
    log = Log(tmp_path / "logs", alerts=("ERROR",), within=(str(tmp_path / "logs"),))
    log.write("ERROR 1\n", "today")
    log.path.symlink_to("today")
    assert log.lines() == ["ERROR 1"]
    (tmp_path / "private").write_text("ERROR 2\n")
    log.path.unlink()
    log.path.symlink_to(tmp_path / "private")
    with pytest.raises(Trouble, match="link to another folder"):
        log.events()


@given(
    st.lists(
        st.tuples(st.booleans(), st.sampled_from(["\n", "\r\n", "\r"])), min_size=8, max_size=15
    ),
    st.lists(
        st.tuples(st.integers(1, 25), st.sampled_from(["read", "restart", "rotate", "copy"])),
        min_size=8,
    ),
)
def test_each_line_arrives_once_however_it_is_written_and_rotated(lines, steps):
    texts = [f"{n} é {'ERROR' if bad else 'fine'}" for n, (bad, _) in enumerate(lines)]
    left = "".join(text + end for text, (_, end) in zip(texts, lines, strict=True)).encode()
    with tempfile.TemporaryDirectory() as folder:
        log = Log(Path(folder), alerts=("ERROR",))
        log.write("")
        heard = log.lines()
        for number, (size, step) in enumerate(steps):
            if step in ("rotate", "copy"):  # programs rotate between lines
                size = left.find(b"\n") + 1
            piece, left = left[:size], left[size:]
            log.write(piece)
            if step == "restart":
                log.restart()
            elif step == "rotate" and piece.endswith(b"\n"):
                log.move(f"app.log.{number}")
                log.write("")
            elif step == "copy" and piece.endswith(b"\n"):
                log.copy_and_truncate(f"app.log.{number}")
            heard += log.lines(0)
        log.write(left)
        assert heard + log.lines() == [text for text in texts if "ERROR" in text]
