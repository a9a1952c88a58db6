import contextlib
from datetime import datetime
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_hub.api import InvalidInput
from zero_schedule import events, time_parser, timezones
from zero_schedule.options import ScheduleOptions, build_schedule
from zero_schedule.recurrence import times_after

NEW_YORK = "America/New_York"


def at(text):
    return datetime.fromisoformat(text).timestamp()


NOW = at("2027-03-10T10:00-05:00")  # a Wednesday; the clocks go forward on Sunday the 14th
AUTUMN = at("2027-11-06T10:00-04:00")  # they go back tomorrow

FORMS = {
    "2027-03-10T17:00-05:00": [
        *("17:00", "17:00:00", "5pm", "5 PM", "5:00 p.m.", "5.00pm", "at 5pm", "today 5pm"),
        *("5pm EST", "22:00Z", "22:00 UTC", "22:00utc", "23:00+01:00", "23:00 +0100"),
        *("23:00 GMT+1", "23:00 Europe/Paris", "tonight at 5:00", " 5pm\u00a0", "wed 5pm"),
    ],
    "2027-03-11T09:05-05:00": [
        *("9:05", "09:05", "9:05am", "tomorrow 9:05", "9:05 tomorrow", "Thursday at 9:05"),
        *("2027-03-11 09:05", "2027-03-11T09:05", "2027-03-11T14:05:00.000Z", "20270311T0905"),
        *("2027-03-11 14:05 UTC", "2027-03-11T14:05 UTC", "2027-03-11 15:05:00+01:00"),
        *("2027-W10-4T09:05", "2027/3/11 9:05", "Mar 11 9:05", "March 11th, 2027 at 9:05 AM"),
        *("11 March 2027 9:05", "Thu, 11 Mar 2027 14:05:00 GMT", "Thu 2027-03-11 09:05 EST"),
        "2027-03-11T15:05+01:00[Europe/Paris]",
    ],
    "2027-03-11T05:12Z": ["05:12Z", "05:12 UTC"],
    "2027-03-10T12:00-05:00": ["noon", "12pm"],
    "2027-03-11T00:00-05:00": ["midnight", "12am", "0:00", "tonight at midnight"],
    "2027-03-17T09:00-04:00": ["wednesday 9am", "3/17/2027 9am", "17.3.2027 9:00", "17/3 9am"],
}


@pytest.mark.parametrize(("meant", "forms"), FORMS.items())
def test_times_as_people_type_them(meant, forms):
    read = {typed: time_parser.parse_time(typed, NOW, NEW_YORK)[0] for typed in forms}
    assert read == dict.fromkeys(forms, at(meant))


@pytest.mark.parametrize(
    ("cause", "forms"),
    [
        ("in the past", ["2027-03-09 09:00", "today 9am", "yesterday 5pm", "Mar 9 9am"]),
        ("ambiguous", ["5", "4/5/2027 9am", "5pm CST", "next friday 9am", "friday midnight"]),
        ("Add am or pm", ["tomorrow at 9", "tonight 8", "5 o'clock"]),
        ("with --in", ["in 5 minutes", "+2h"]),
        ("clocks go back", ["2027-11-07 01:30", "2027-11-07T01:30"]),
        ("clocks go forward", ["2027-03-14 02:30", "sunday 2:30am"]),
        ("no time of day", ["2027-04-01", "tomorrow", "", "soon", "5:7"]),
        ("not a time", ["25:00", "9:60", "13pm", "2027-02-30 09:00", "9:00+99", "9am bogus"]),
        ("is a Thursday", ["Fri 2027-03-11 9am"]),
        ("ten years", ["2207-03-11 09:00"]),
        ("no time zone", ["9am Mars/Olympus"]),
    ],
)
def test_what_would_be_a_guess_is_refused_with_the_cause(cause, forms):
    for typed in forms:
        with pytest.raises(InvalidInput, match=cause):
            time_parser.parse_time(typed, NOW, NEW_YORK)


def test_a_time_of_day_is_right_across_a_change_of_the_clocks():
    assert time_parser.parse_time("9am", AUTUMN, NEW_YORK)[0] == at("2027-11-07T09:00-05:00")
    assert time_parser.parse_time("9am", NOW + 3 * 86400, NEW_YORK)[0] == at(
        "2027-03-14T09:00-04:00"
    )
    assert time_parser.parse_time("1:30 EST", AUTUMN, NEW_YORK)[0] == at("2027-11-07T01:30-05:00")
    between = at("2027-11-07T01:45-04:00")
    assert time_parser.parse_time("1:30", between, NEW_YORK)[0] == at("2027-11-07T01:30-05:00")


def test_january_in_december_is_next_years():
    assert time_parser.parse_time("Jan 5 9am", at("2027-12-20T00:00Z"), "UTC")[0] == at(
        "2028-01-05T09:00Z"
    )


@pytest.mark.parametrize(
    ("tz", "shown"),
    [
        (":Asia/Kolkata", "19:30 IST"),
        ("/usr/share/zoneinfo/Europe/Paris", "15:00 CET"),
        ("EST5EDT,M3.2.0,M11.1.0", "10:00 EDT"),
        ("JST-9", "23:00 JST"),
        ("", "14:00 UTC"),
    ],
)
def test_the_forms_of_tz(tz, shown):
    assert (
        timezones.show(at("2027-03-20T14:00Z"), timezones.zone_named(tz))
        == f"Sat 2027-03-20 {shown}"
    )


def test_durations():
    for typed in ["90m", "1h30m", "1h 30m", "1h30", "1.5 hours", "PT1H30M", "in 90 minutes"]:
        assert time_parser.parse_length(typed) == 5400
    for typed, hours in [("1d", 24), ("2 weeks", 336), ("an hour", 1), ("P1DT2H", 26), ("day", 24)]:
        assert time_parser.parse_length(typed) == hours * 3600
    for typed in ["90", "-5m", "1:30", "P1M", "1 month", "", "P", "9999w", "1h" + " " * 200 + "x"]:
        with pytest.raises(InvalidInput):
            time_parser.parse_length(typed)


PIECES = "5 12 pm : 30 2027 - / T Z + mar sun next tonight noon EST at 0000 9999 ² ٣ . W Asia/Tokyo"


@given(st.lists(st.sampled_from([*PIECES.split(), " ", " "]), max_size=8).map("".join))
def test_any_text_is_a_coming_time_or_a_clear_refusal(typed):
    with contextlib.suppress(InvalidInput):
        assert time_parser.parse_time(typed, NOW, NEW_YORK)[0] > NOW


@given(st.integers(1, 300 * 86400), st.sampled_from([NEW_YORK, "Australia/Lord_Howe", "UTC"]))
def test_a_confirmed_time_reads_back_as_itself(ahead, tz):
    assert (
        time_parser.parse_time(timezones.show(NOW + ahead, timezones.zone_named(tz)), NOW, tz)[0]
        == NOW + ahead
    )


def firings(now, count, **asked):
    schedule = build_schedule(ScheduleOptions("x", **asked), now, NEW_YORK)
    due = [schedule.due, *islice(times_after(schedule, schedule.due), count - 1)]
    return [
        timezones.show(each, timezones.zone_named(NEW_YORK)).replace("2027-", "") for each in due
    ]


@pytest.mark.parametrize(
    ("cron", "days"),
    [
        ("0 9 * * 0", "14 21 28"),
        ("0 9 * * 7", "14 21 28"),
        ("0 9 * * 1-5", "11 12 15 16"),
        ("0 9 * * 5-7", "12 13 14 19"),
        ("0 9 * * SAT-SUN", "13 14 20"),
        ("0 9 * * */2", "11 13 14 16"),
        ("0 9 12 * mon", "12 15 22"),
        ("0 9 */2 mar 1", "15 29"),
        ("@weekly", "14 21"),
    ],
)
def test_cron_counts_days_as_crontab_does(cron, days):
    assert [due[7:9] for due in firings(NOW, len(days.split()), cron=cron)] == days.split()


def test_bad_cron_is_refused():
    for cron in [
        "",
        "* * * *",
        "60 * * * *",
        "0 9 * * 8",
        "*/0 * * * *",
        "0 9 30 2 *",
        "0 9 L * *",
    ]:
        with pytest.raises(InvalidInput):
            build_schedule(ScheduleOptions("x", cron=cron), NOW, NEW_YORK)


def test_a_change_of_the_clocks_neither_skips_nor_doubles_a_daily_time():
    spring = ["Sat 03-13 02:30 EST", "Sun 03-14 03:30 EDT", "Mon 03-15 02:30 EDT"]
    assert firings(NOW + 2 * 86400, 3, cron="30 2 * * *") == spring
    assert firings(NOW + 2 * 86400, 3, at="2:30", every="1d") == spring
    assert firings(at("2027-03-14T03:10-04:00"), 2, cron="30 2 * * *") == spring[1:]
    assert firings(AUTUMN, 2, cron="30 1 * * *") == ["Sun 11-07 01:30 EDT", "Mon 11-08 01:30 EST"]


def test_what_repeats_within_a_day_goes_by_elapsed_time():
    night = at("2027-11-07T00:30-04:00")
    hours = ["Sun 11-07 01:30 EDT", "Sun 11-07 01:30 EST", "Sun 11-07 02:30 EST"]
    assert firings(night, 3, cron="30 * * * *") == firings(night, 3, every="1h") == hours


def test_a_daily_time_stays_in_the_zone_that_it_named():
    assert firings(NOW + 2 * 86400, 2, at="14:00Z", every="1d")[1] == "Sun 03-14 10:00 EDT"


@given(st.floats(0, 10**7), st.sampled_from(["1s", "1.5s", "7m", "1d"]))
def test_a_repeat_is_a_whole_interval_after_it_is_set(ahead, every):
    schedule = build_schedule(ScheduleOptions("x", every=every), NOW + ahead, "UTC")
    second = next(times_after(schedule, schedule.due))
    gaps = [schedule.due - NOW - ahead, second - schedule.due]
    assert gaps == pytest.approx([time_parser.parse_length(every)] * 2, abs=0.001)


def test_one_that_is_on_time_says_only_its_words():
    [event] = events.poll(
        build_schedule(ScheduleOptions("look", after="1m"), NOW, None), NOW + 60.1
    ).events
    assert (event.text, event.body) == ("Scheduled: look", "")
