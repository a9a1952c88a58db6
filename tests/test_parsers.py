"""Seeded properties of the parsers that have none beside their own tests."""

import contextlib
import re
import shlex
import subprocess
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st

import zero_linear
from zero_codex import skill_mentions
from zero_github.settings import GitHubSettings
from zero_github.targets.parse import LINKS
from zero_hub.api import (
    Argument,
    Effect,
    Event,
    InvalidInput,
    Option,
    Result,
    ToolCall,
    Trouble,
    command,
    parse_duration,
    quote,
)
from zero_hub.api.agents import split_ending
from zero_hub.api.forges.attribution.commands import texts_sent
from zero_hub.asks import allowed_prefixes
from zero_hub.cli.parser import CommandParser
from zero_hub.commands.hub import settings
from zero_hub.commands.status import table_attr_label
from zero_hub.config import key_bindings
from zero_hub.config.documents import YamlDocument
from zero_hub.config.schema import CoreSettings
from zero_hub.follows.filters import matcher
from zero_hub.mailbox.messages import parse_id
from zero_nats import credentials, jobs
from zero_nats.settings import is_name
from zero_opencode import shell_redirects
from zero_schedule import recurrence, time_parser
from zero_schedule.options import ScheduleOptions, build_schedule
from zero_video.options import parse_time
from zero_watch.matcher import LineMatcher, LogBlock, check

NOW = 1_800_000_000


def made_of(pieces, *more, size=10):
    """Text from pieces that mean something to a parser, which random text would seldom hit."""
    return st.lists(st.sampled_from([*pieces.split(), *more]), max_size=size).map("".join)


@given(made_of("linear: linear.app/ https:// acme/ issue/ ENG eng - 1 0 / # ? K ſ ٣", " ", "\n"))
def test_a_linear_target_gives_nothing_or_a_key_that_gives_itself(noise):
    for typed in (noise, f"linear.app/acme/issue/eng-1{noise}", f"{noise}eng-1"):
        if found := zero_linear.parse(typed, bare=True):
            assert re.fullmatch(r"[A-Z][A-Z0-9]*-[0-9]+", found[0])
            assert zero_linear.parse(f"linear:{found[0]}", bare=False) == (found[0], "")


@given(
    st.sampled_from(["git@{}:{}.git", "https://{}/{}", "ssh://git@{}:22/{}/", "https://a:b@{}/{}"]),
    st.from_regex(r"[a-v][a-z0-9]{0,5}\.[a-z]{2,3}", fullmatch=True),
    st.from_regex(r"[a-z][a-z0-9-]{0,5}/[a-z][a-z0-9_-]{0,5}", fullmatch=True),
)
def test_a_git_remote_gives_its_host_and_repository(form, host, repository):
    settings = GitHubSettings(hosts={host: None})
    assert LINKS.remote(form.format(host, repository), settings) == (host, repository)


@given(made_of("p_ a 0 0123456789abcdef . * > / - _ é ٣", " ", "\n", size=4))
def test_no_job_or_pool_name_can_widen_a_nats_subject(typed):
    for name in (typed, jobs.new_id() + typed):
        if jobs.is_id(name) or is_name(name):
            assert re.fullmatch(r"[A-Za-z0-9_-]+", name)


@given(
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from(["\n", "\r\n"]),
    made_of("--- SU eyJ . * BEGIN é", " "),
)
def test_nats_credentials_are_found_among_other_text(tmp_path_factory, encoding, end, noise):
    file, seed, jwt = tmp_path_factory.getbasetemp() / "creds", "SU" + "A" * 56, "eyJa.b-c.d"
    file.write_bytes(end.join([jwt, noise, seed, noise]).encode(encoding))
    assert credentials.read(str(file)) == credentials.NatsCredentials(seed, jwt)
    file.write_bytes(noise.encode(encoding))
    with pytest.raises(Trouble):
        credentials.read(str(file))


@given(made_of("1 0 . 5 99999999999 s m h d w : - e P T , and an ² ٣ nan", " ", size=6))
def test_any_text_is_a_bounded_span_of_time_or_a_clear_refusal(typed):
    for parse in (
        parse_duration,
        lambda it: parse_duration(it, 60),
        time_parser.parse_length,
        parse_time,
    ):
        with contextlib.suppress(InvalidInput):
            assert 0 <= parse(typed) <= 3660 * 86400


@given(st.lists(made_of("* 1 0 7 31 - / , mon feb ² ٣ ?", size=4), min_size=5, max_size=5))
def test_any_cron_fields_are_coming_times_or_a_clear_refusal(fields):
    for place, field in enumerate(fields):
        typed = " ".join(field if n == place else "*" for n in range(5))
        with contextlib.suppress(InvalidInput):
            assert build_schedule(ScheduleOptions("x", cron=typed), NOW, "UTC").due > NOW


@given(st.sets(st.integers(0, 23), min_size=1), st.sets(st.integers(0, 7), min_size=1))
def test_cron_fires_only_at_the_hours_and_weekdays_named(hours, weekdays):
    typed = f"0 {','.join(map(str, hours))} * * {','.join(map(str, weekdays))}"
    schedule = build_schedule(ScheduleOptions("x", cron=typed), NOW, "UTC")
    for due in [schedule.due, *islice(recurrence.times_after(schedule, schedule.due), 3)]:
        moment = datetime.fromtimestamp(due, UTC)
        assert moment.hour in hours
        assert moment.isoweekday() % 7 in {day % 7 for day in weekdays}


@given(made_of("[zero: done ] waiting > ` * .", " ", "\n", "\r", "\u2028", "[zero: done]"))
def test_quoted_text_never_has_an_ending_line(text):
    assert split_ending(quote(text))[1] == ""


@given(made_of("; && | $( ) ` ' \" \\ > x rm #", " ", "\n", size=5))
def test_an_allowed_prefix_covers_no_second_command(tail):
    if allowed_prefixes.covers(["git", "log"], line := f"git log {tail}"):
        words = shlex.shlex(line, posix=False, punctuation_chars=True)
        assert not [word for word in words if set(word) <= set(";&|<>()`$")]


@command("example", Effect.READ)
def example(
    words: Annotated[list[str] | None, Argument()] = None,
    name: Annotated[str, Option()] = "",
    count: Annotated[int, Option()] = 0,
    flag: Annotated[bool, Option("--flag")] = False,
) -> Result:
    return Result({})


PARSER = CommandParser(example)
WORD = made_of("- -- --name --count --flag --json = 1 a é @", " ", "\n", size=3)


@given(st.lists(WORD, max_size=5))
def test_any_arguments_are_values_or_a_clear_refusal(argv):
    with contextlib.suppress(InvalidInput):
        assert PARSER.parse(PARSER.split(argv)).keys() == {"words", "name", "count", "flag"}


@given(WORD, st.lists(WORD, min_size=1, max_size=3))
def test_a_value_stays_a_value_typed_or_as_json(name, words):
    typed, as_json = PARSER.split(["--name", name, "--", *words]), PARSER.split([])
    PARSER.add(as_json, {"name": name, "words": words})
    PARSER.place(as_json)
    for values in map(PARSER.parse, (typed, as_json)):
        assert (values["name"], list(values["words"]), values["flag"]) == (name, words, False)


@given(made_of("wake: settle_seconds: { } [ ] &a *a << ! !!int !!set ? - 1 .nan ' #", " ", "\n"))
def test_any_yaml_is_settings_or_a_clear_refusal(text):
    for source in (text, f"wake: {text}", f"providers: {{a: {text}}}"):
        with contextlib.suppress(InvalidInput):
            document = YamlDocument("config.yaml", source.encode())
            assert document.convert(list(document.root), CoreSettings).wake.settle_seconds >= 0


@given(st.lists(st.text("ab.", min_size=1, max_size=4), min_size=1, max_size=3))
def test_a_quoted_step_of_a_key_keeps_its_dots(steps):
    assert settings._steps(".".join(f'"{step}"' for step in steps), {}) == steps


@given(made_of("ctrl alt + , F9 f25 a A tab", " ", size=5))
def test_keys_that_pass_read_back_as_themselves(typed):
    with contextlib.suppress(ValueError):
        key_bindings.check("quit", typed)
        assert key_bindings.chords(", ".join(key_bindings.chords(typed))) == key_bindings.chords(
            typed
        )


@given(st.lists(made_of("a | - é", " ", size=4).map(str.strip), min_size=1, max_size=4))
def test_a_row_of_a_table_gives_back_its_cells(cells):
    row = " | ".join(cell.replace("|", "\\|") for cell in cells)
    assert (
        table_attr_label._cells(row, len(cells))
        == table_attr_label._cells(f"| {row} |", len(cells))
        == cells
    )


@given(made_of("e_ m_ 1 0 - + _ ² ٣ 99999999999999999999", " ", size=4))
def test_an_ids_number_fits_the_store(typed):
    assert 0 <= (parse_id(typed, "e_") or 0) < 2**63


@given(made_of("a B ß é . * ( \\ [ _ 日本", " ", size=5).filter(str.strip))
def test_about_finds_any_phrase_as_words_in_either_case(phrase):
    assert matcher([phrase])(Event("k", f"One: {phrase.upper()}, two"))
    assert not matcher([f"x{phrase}x"])(Event("k", f"yx{phrase}xy"))


@given(made_of("/ a ( ) [ ] { } 9 , + * ? \\ | i (?", size=6))
def test_a_watchs_text_is_refused_or_can_be_looked_for(typed):
    for text in (typed, f"/{typed}/"):
        with contextlib.suppress(InvalidInput):
            check(text)
            found = LineMatcher().find(LogBlock(f"\n{text}\n".encode()), [text])
            assert found == [1] or text.startswith("/")


@given(made_of('gh pr comment --body = \' " \\ << EOF { } "body": $( ;', " ", "\n", size=14))
def test_a_posted_text_is_found_whatever_follows_its_command(rest):
    call = ToolCall("1", "Bash", f"gh pr comment 1 --body-file - <<'END'\nMy words\nEND\n{rest}")
    assert "My words" in list(texts_sent(call))


@given(made_of("$ @ [ ] ( ) skill a :", " "))
def test_defusing_leaves_no_mention_and_adds_only_spaces(text):
    defused = skill_mentions.escape(text, None)
    assert not skill_mentions.MENTION.search(defused)
    assert defused.replace(" ", "") == text.replace(" ", "")


@given(made_of("> >> ' \" \\ # a &1 2 ;", " ", "\n", size=6))
def test_a_command_that_is_said_to_write_nothing_writes_nothing(tmp_path_factory, tail):
    if ">" in tail and not shell_redirects.may_write(line := f": {tail}"):
        folder = tmp_path_factory.mktemp("shell")
        subprocess.run(["/bin/sh", "-c", line], cwd=folder, env={}, capture_output=True)
        assert list(folder.iterdir()) == []
