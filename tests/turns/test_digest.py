from hypothesis import given
from hypothesis import strategies as st

from zero_hub.turns.digest import DigestItem, fair_order, quote, render

bodies = st.builds(lambda text, n: text * n, st.text("ab \n", max_size=20), st.integers(0, 900))


@given(st.text() | st.text("a\n\r\x0b\x0c\x1c\x85\u2028\u2029\x1b[]>"))
def test_no_text_gets_out_of_the_frame(text):
    assert all(line.startswith(">") for line in quote(text).splitlines())
    assert "\x1b" not in quote(text)


@given(st.lists(st.tuples(bodies, st.sampled_from(["x", "y" * 200, ""])), max_size=80))
def test_a_digest_keeps_its_bound_and_its_order_and_counts_the_rest(given):
    items = [DigestItem(f"e_{n}", f"[e_{n}]", body, "lead", t) for n, (body, t) in enumerate(given)]
    text, left_out = render(items, 5000)
    shown = [line for line in text.split("\n") if line.startswith("[e_")]
    assert len(text) <= 5000
    assert len(shown) + left_out == len(items)
    assert shown == [item.heading for item in items if item.heading in shown]


def test_long_bodies_are_cut_before_short_ones():
    items = [DigestItem("e_1", "[e_1]", "long " * 5000), DigestItem("e_2", "[e_2]", "short " * 100)]
    text, left_out = render(items, 5000)
    assert (left_out, text.count("short"), text.count("zero why")) == (0, 100, 1)
    assert len(text) > 4800


def test_room_goes_to_each_group_in_turn():
    assert fair_order([1, 2, 3, 4, 5], "aaaab") == [4, 5, 1, 3, 2]


def event(number, body, **fields):
    link = f"https://example.com/acme/app/pull/12#discussion_r{number:010}"
    fields = {"priority": 0, "link": link} | fields
    return DigestItem(f"e_{number}", f"[e_{number}]", body, "ana commented", "pull", **fields)


def test_a_backlog_gets_whole_events_and_the_most_pressing_first():
    talk = [event(number, "word " * 120) for number in range(36)]
    items = [*talk[:18], event(99, "fails " * 500, priority=2), *talk[18:]]
    text, left_out = render(items, 15_600)
    assert (text.count("fails"), "zero why" in text, "https" in text) == (500, False, False)
    assert text.count("word") == 120 * (36 - left_out)
    assert len("word " * text.count("word") + "fails " * 500) > 0.9 * 15_600


def test_links_stay_while_there_is_room():
    assert "> ana commented · https://" in render([event(1, "word")], 15_600)[0]


def test_a_suggestion_is_never_cut():
    items = [event(n, f"line{n}\n" * size, keep_whole=True) for n, size in enumerate([900, 9000])]
    text, left_out = render([*items, event(2, "log " * 9000)], 15_600)
    assert (text.count("line0"), text.count("line1"), left_out) == (900, 0, 0)
    assert "more characters: `zero why e_1`" in text
