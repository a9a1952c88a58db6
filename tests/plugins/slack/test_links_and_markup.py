from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_slack.links import ChannelName, ChatRef, mentioned, parse
from zero_slack.messages import SlackMessage
from zero_slack.text.markup import readable
from zero_slack.users_and_channels import TokenIdentity, is_trusted

TS, ROOT = "1700000009.000200", "1700000000.000100"
SITE = "https://acme.slack.com/archives/C12"
REPLY = f"{SITE}/p1700000009000200"


@pytest.mark.parametrize(
    ("target", "found"),
    [
        (SITE, ChatRef("C12")),
        (f"{SITE}/", ChatRef("C12")),
        ("acme.slack.com/messages/G12", ChatRef("G12")),
        ("https://big.enterprise.slack.com/archives/D12", ChatRef("D12")),
        (REPLY, ChatRef("C12", TS)),
        (f"{REPLY}?thread_ts={ROOT}", ChatRef("C12", ROOT)),
        (f"{REPLY}?thread_ts={ROOT}&cid=C12", ChatRef("C12", ROOT)),
        (f"<{REPLY}?cid=C12&amp;thread_ts={ROOT}|this>", ChatRef("C12", ROOT)),
        ("https://app.slack.com/client/T1/C12", ChatRef("C12")),
        (f"https://app.slack.com/client/E1/C99/thread/C12-{ROOT}", ChatRef("C12", ROOT)),
        ("https://slack.com/app_redirect?channel=C12&team=T1", ChatRef("C12")),
        ("https://slack.com/app_redirect?channel=dev", ChannelName("dev")),
        ("slack://channel?team=T1&id=C12", ChatRef("C12")),
        ("<#C12|dev>", ChatRef("C12")),
        ("#Dev-ops_2", ChannelName("dev-ops_2")),
        ("#開発", ChannelName("開発")),
        ("#2027-plans", ChannelName("2027-plans")),
        ("slack:dev", ChannelName("dev")),
        ("slack:#123", ChannelName("123")),
        *(
            (foreign, None)
            for foreign in [
                *("", "#", "#123", "acme/app#12", "https://slack.com", "https://[oops"),
                "https://notslack.com/archives/C12",
                "https://acme.slack.com.example.org/archives/C12",
                f"{SITE}/p17000",
            ]
        ),
    ],
)
def test_links(target, found):
    assert parse(target) == found


@given(st.lists(st.sampled_from([*"/?#<>|[:. ", SITE, "slack:", "C12", TS, "thread_ts="])))
def test_any_target_gives_nothing_or_a_topic_that_gives_itself(parts):
    found = parse("".join(parts))
    if isinstance(found, ChatRef):
        assert parse(found.topic) == found == ChatRef.of(found.topic)
    assert mentioned("".join(parts)) <= mentioned("".join(parts) + " #more")


def test_a_name_in_someones_words_is_whole():
    words = f"Watch **#dev**, `#ops`. And [this]({REPLY}?thread_ts={ROOT}); not issue#x or #12."
    assert mentioned(words) == {ChannelName("dev"), ChannelName("ops"), ChatRef("C12", ROOT)}


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<@U1> <@U2> <@U3|old>", "@R&amp;D @U2 @old"),
        ("<#C1|dev> <#C2|>", "#dev #C2"),
        ("<!here> <!subteam^S1|@ops> <!subteam^S2>", "@here @ops @S2"),
        ("<!date^1700000000^{date_num}|Nov 14>", "Nov 14"),
        ("<https://a.example/?x=1&amp;y=2|A &gt; B>", "A > B (https://a.example/?x=1&y=2)"),
        (
            "<http://a.example|a.example> <mailto:a@b.example>",
            "http://a.example mailto:a@b.example",
        ),
        ("&lt;@U1&gt; &amp;lt; &copy; <b>", "<@U1> &lt; &copy; <b>"),
    ],
)
def test_markup(markup, text):
    assert readable(markup, {"@U1": "R&amp;D"}) == text


@given(st.text(st.sampled_from("<>&|@#!:;U1 altmpg")))
def test_what_someone_typed_comes_back_as_typed(typed):
    assert readable(escape(typed, quote=False), {"@U1": "name"}) == typed


def rich(kind, *elements):
    return {"type": f"rich_text{kind}", "elements": list(elements)}


def words(text, kind="text"):
    return {"type": kind, "text": text}


def test_blocks_and_attachments_are_flattened_without_repeats():
    typed = rich(
        "",
        rich(
            "_section",
            words("a <b> for "),
            {"type": "user", "user_id": "U1"},
            {"type": "emoji", "name": "tada"},
        ),
        rich("_list", rich("_section", {"type": "link", "url": "https://a.example"})),
        rich("_quote", words("one\ntwo")),
        rich("_preformatted", words("  code")),
    )
    assert SlackMessage(TS, text="as typed", blocks=[typed]).markup() == "as typed"
    blocks = [
        {"type": "header", "text": words("Build failed", "plain_text")},
        {"type": "divider"},
        {"type": "section", "fields": [words("*Job*: <https://ci.example/1|lint>", "mrkdwn")]},
        {
            "type": "context",
            "elements": [{"type": "image", "alt_text": "x"}, words("2m", "mrkdwn")],
        },
        {"type": "table", "rows": [[words("a", "raw_text"), words("b", "raw_text")]]},
        typed,
    ]
    attachments = [
        {"fallback": "Log: flaky", "title": "Log", "fields": [{"title": "Why", "value": "flaky"}]},
        {"fallback": "only here"},
    ]
    message = SlackMessage(TS, text="Build failed", blocks=blocks, attachments=attachments)
    assert readable(message.markup(), {"@U1": "bob"}).split("\n") == [
        *("Build failed", "*Job*: lint (https://ci.example/1)", "[image: x] 2m", "a | b"),
        *("a <b> for @bob:tada:", "• https://a.example", "> one", "> two", "```", "  code", "```"),
        *("Log", "Why: flaky", "only here"),
    ]


KEYS = ["type", "text", "elements", "fields", "rows", "url", "title", "blocks", "name", "fallback"]
KINDS = ["rich_text", "rich_text_list", "context", "user", "link", "text", "image"]
SHAPES = st.recursive(
    st.none() | st.integers() | st.sampled_from(KINDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=12,
)


@given(SHAPES)
def test_no_shape_of_block_loses_the_text(shape):
    message = SlackMessage(TS, text="Kept", blocks=[shape], attachments=[shape], files=shape)
    assert message.markup().startswith("Kept")


@pytest.mark.parametrize(
    ("user", "trusted"),
    [
        ({"team_id": "T1"}, True),
        ({"team_id": "T2", "enterprise_user": {"enterprise_id": "E1"}}, True),
        ({"team_id": "T2", "enterprise_user": {"enterprise_id": "E2"}}, False),
        ({"team_id": "T1", "is_ultra_restricted": True}, False),
        ({"team_id": "T1", "is_stranger": True}, False),
        ({}, False),
    ],
)
def test_who_is_trusted(user, trusted):
    assert is_trusted(user, TokenIdentity(team_id="T1", enterprise_id="E1")) == trusted
