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
