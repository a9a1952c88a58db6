import re
from pathlib import Path

import pytest

from tests.support.slack import TOKEN
from zero_slack.text.mrkdwn import to_mrkdwn


def test_in_a_shared_channel_a_bot_that_names_no_workspace_is_held(hub, slack, task):
    slack.channels["CREVIEWS"]["is_ext_shared"] = True
    hub.ok("follow", "#reviews", task=task)
    slack.post("whose?", None, bot_id="B2", subtype="bot_message", username="CI")
    slack.post("ours", None, bot_id="B1", subtype="bot_message", team="T1")
    [news] = hub.news(task)
    assert ("ours" in news, "whose?" in news) == (True, False)
    assert [m["fate"] for m in hub.data("why", task)["messages"]].count("held") == 1


def test_a_bots_progress_wakes_the_task_once_with_the_last_of_it(hub, slack, task):
    hub.ok("follow", "#reviews", task=task)
    ts = slack.post("step 0", None, bot_id="B1")
    hub.poll()
    assert "step 0" in hub.agent.turn(task, 2).text
    for step in range(1, 6):
        hub.advance(200)
        slack.change(ts, text=f"step {step}")
        assert hub.news(task) == []
    hub.advance(300)
    [news] = hub.news(task)
    assert re.findall(r"step \d", news) == ["step 5"]


def test_a_screenshot_comes_with_its_link_and_a_way_to_read_it(hub, slack, task):
    hub.ok("follow", "#reviews", task=task)
    slack.share("../shot 1.png", b"\x89PNG")
    [news] = hub.news(task)
    assert "https://acme.slack.com/files/UBOB/F1" in news
    argv = re.search("`zero (slack file .*?)`", news)[1].split()
    copy = Path(hub.ok(*argv, task=task))
    assert (copy.name, copy.read_bytes()) == ("F1-_shot_1.png", b"\x89PNG")
    hub.advance(2 * 86400)
    hub.ok(*argv)
    assert not copy.exists()
    assert "no such file" in hub.fails("slack", "file", "F9")
    slack.scopes = "channels:history"
    assert "files:read" in hub.fails(*argv, task=task)


def test_a_private_file_is_only_for_a_task_that_follows_where_it_was_shared(hub, slack, task):
    root = slack.post("root", channel="CSECRET")
    inside, beside = slack.share("a", b"a", "CSECRET", root), slack.share("b", b"b", "CSECRET")
    assert "private" in hub.fails("slack", "file", inside, task=task)
    hub.ok("follow", slack.link("CSECRET", root), "--session", task)
    hub.ok("slack", "file", inside, task=task)
    assert "private" in hub.fails("slack", "file", beside, task=task)


@pytest.mark.parametrize(
    ("markdown", "sent"),
    [
        ("**Done**, *nearly*, ~~not~~", "*Done*, _nearly_, ~not~"),
        ("## Plan\n- a\n  - b\n\n3. c", "*Plan*\n\n• a\n    • b\n\n3. c"),
        ("[the `PR`](https://x.test/?a=1&b=2)", "<https://x.test/?a=1&amp;b=2|the PR>"),
        ("```py\na = **b** < @bob\n```", "```\na = **b** &lt; @bob\n```"),
        ("> said\n\n`@bob` in __init__.py, a_b_c", "&gt; said\n\n`@bob` in __init__.py, a_b_c"),
        ("@Bob, <@U7>, @Bob Ray. me@bob @bobby", "<@U1>, <@U7>, <@U2>. me@bob @bobby"),
        ("<!here> @here [x](!channel) &lt;", "&lt;!here&gt; @here x (!channel) &amp;lt;"),
        ("[1]: https://x.test\n2 * 3 * 4", "[1]: https://x.test\n2 * 3 * 4"),
    ],
)
def test_markdown_becomes_slacks_formatting(markdown, sent):
    assert to_mrkdwn(markdown, {"bob": "U1", "bob ray": "U2"}) == sent


def test_a_reply_mentions_the_person_that_it_names_even_after_a_restart(hub, slack, task):
    hub.ok("follow", "#reviews", task=task)
    slack.post("Is it done?")
    event = re.findall(r"\[(e_\d+)\]", hub.news(task)[0])[-1]
    hub.stop()
    hub.start()
    hub.ok("reply", event, "**Yes**, @Bob", task=task)
    assert list(slack.messages["CREVIEWS"].values())[-1]["text"] == "*Yes*, <@UBOB>"


def test_a_token_that_will_expire_is_refused_with_the_cause(start_hub, slack):
    hub = start_hub(env={"SLACK_TOKEN": f"xoxe.{TOKEN}"}, slack={"api_url": slack.url})
    assert "token rotation" in hub.fails("auth", "slack", stdin=f"xoxe.{TOKEN}")
    assert "token rotation" in hub.fails("follow", "--print", "#reviews")
