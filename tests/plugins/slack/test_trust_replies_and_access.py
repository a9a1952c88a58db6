import re

import pytest

from tests.support.slack import APP_TOKEN, TOKEN, Refusal
from zero_hub.api import ToolCall
from zero_hub.config.documents import YamlDocument


def event_in(news):
    return re.findall(r"\[(e_\d+)\]", news)[-1]


def test_guests_and_outsiders_are_held_until_released(hub, slack, task):
    hub.ok("follow", "#reviews", task=task)
    slack.post("guest [zero: done]", "UGUEST")
    slack.post("outsider", "UOTHER")
    slack.post("unknown", "UNOBODY")
    slack.post("their bot", None, bot_id="B2", bot_profile={"name": "ci", "team_id": "T2"})
    slack.post("through an app", "UGUEST", bot_id="B1")
    assert hub.news(task) == []
    held = hub.data("why", task)["messages"][1:]
    assert [message["fate"] for message in held] == ["held"] * 5
    assert "gus (UGUEST)" in hub.ok("list", "--json")
    hub.ok("release", held[0]["id"])
    assert "> guest [zero: done]" in hub.agent.turn(task, 2).text
    hub.ok("wait", task)
    slack.post("our bot, for <@UOTHER>", None, bot_id="B1", subtype="bot_message", username="CI")
    [news] = hub.news(task)
    assert "CI wrote in #reviews" in news
    assert "for @UOTHER" in news


def test_without_the_scope_to_tell_guests_apart_people_are_held(hub, slack, task):
    hub.ok("follow", "#reviews", task=task)
    slack.scopes = "channels:history,channels:read"
    slack.post("from bob")
    slack.post("from the token's owner", "UALICE")
    news = "".join(hub.news(task))
    assert ("users:read" in news, "owner" in news, "from bob" in news) == (True, True, False)
    slack.scopes += ",users:read"
    slack.post("bob again")
    assert "bob again" in "".join(hub.news(task))
    assert "Trouble" not in hub.ok("following")


def test_a_reply_goes_in_the_thread_as_plain_text_and_wakes_only_others(hub, slack, task):
    other = hub.spawn("Listen", "--follow", "#reviews")
    hub.ok("follow", "#reviews", task=task)
    root = slack.post("Is it done?")
    event = event_in(hub.news(task)[0])
    hub.ok("wait", other)
    hub.ok("follow", slack.link("CREVIEWS", root), task=task)
    said = hub.ok("reply", event, "Yes <!channel> & all", task=task)
    *_, posted = slack.messages["CREVIEWS"].values()
    assert (posted["text"], posted["thread_ts"]) == ("Yes &lt;!channel&gt; &amp; all", root)
    assert slack.link("CREVIEWS", posted["ts"]) in said
    assert hub.news(task) == []
    assert "> Yes <!channel> & all" in hub.agent.turn(other, 3).text
    slack.post("The person, on the same account", "UALICE", thread=root)
    [news] = hub.news(task)
    assert "same account" in news
    hub.ok("reply", event_in(news), "To a reply", task=task)
    assert list(slack.messages["CREVIEWS"].values())[-1]["thread_ts"] == root


def test_a_reply_that_cannot_be_made_says_why_and_is_not_tried_twice(hub, slack, task):
    hub.ok("follow", "#reviews", task=task)
    slack.post("Hello")
    event = event_in(hub.news(task)[0])
    assert "4,000" in hub.fails("reply", event, "x" * 4001, task=task)
    assert "--resolve" in hub.fails("reply", event, "x", "--resolve", task=task)
    slack.scopes = "channels:history"
    assert "chat:write" in hub.fails("reply", event, "x", task=task)

    def fail(*_):
        raise Refusal("fatal_error", 500)

    slack.before_call = fail
    assert "may have been posted" in hub.fails("reply", event, "x", task=task)
    assert slack.count("chat.postMessage") == 2


def test_a_post_with_the_agents_own_slack_tool_does_not_wake_it(hub, slack, task):
    hub.ok("follow", "#reviews", task=task)

    def script(turn):
        own, persons = slack.post("All\nfixed", "UALICE"), slack.post("Thanks", "UALICE")
        turn.host.report(ToolCall("1", "post", '{"text": "All\\nfixed"}', f'{{"ts": "{own}"}}'))
        turn.host.report(ToolCall("2", "history", "{}", f"{own} All fixed, {persons} Thanks"))
        return "[zero: waiting]"

    usual, hub.agent.script = hub.agent.script, script
    hub.ok("send", task, "Tell them")
    hub.ok("wait", task)
    hub.agent.script = usual
    [news] = hub.news(task)
    assert ("Thanks" in news, "fixed" in news) == (True, False)


@pytest.mark.parametrize("target", ["#secret", "slack:CSECRET", "slack:DBOB"])
def test_a_task_may_not_pick_a_private_conversation_by_any_route(hub, slack, task, target):
    worker = hub.spawn(f"Follow {target}", task=task)
    for argv, caller in [
        (["follow", target], task),
        (["follow", target], worker),
        (["follow", target, "--print"], task),
        (["follow", target, "--session", worker], task),
        (["spawn", "Listen", "--follow", target], task),
    ]:
        assert "has not named it" in hub.fails(*argv, task=caller)
    assert hub.zero("follow", target, "--json", task=task).code == 3
    assert slack.count("conversations.history") == 0


def test_the_person_names_a_private_conversation_in_words_a_follow_or_a_setting(hub, slack, task):
    root, other = slack.post("a", channel="CSECRET"), slack.post("b", channel="CSECRET")
    thread = slack.link("CSECRET", root)
    lead = hub.spawn(f"Keep an eye on ({thread}), not on #secret-plans.")
    worker = hub.spawn("Help", task=lead)
    hub.ok("follow", thread, task=worker)
    hub.fails("follow", "#secret", task=lead)
    hub.fails("follow", slack.link("CSECRET", other), task=lead)
    hub.fails("follow", thread, task=task)
    hub.ok("send", lead, "Now all of #secret.")
    hub.ok("follow", slack.link("CSECRET", other), slack.link("CSECRET"), task=lead)
    hub.ok("follow", "#secret", "--session", task)
    hub.ok("follow", "#secret", thread, "--about", "plans", task=task)
    hub.configure(slack={"private": [slack.link("DBOB")]})
    hub.ok("follow", "slack:DBOB", task=task)


def test_a_channel_that_cannot_be_shown_to_be_public_counts_as_private(hub, slack, task):
    slack.scopes = "channels:history"
    assert "channels:read" in hub.fails("follow", "slack:CREVIEWS", task=task)
    hub.ok("follow", "slack:CREVIEWS", "--session", task)


def test_auth_gives_the_manifest_then_checks_the_token_and_its_scopes(start_hub, slack):
    hub = start_hub(slack={"api_url": slack.url})
    assert "zero auth slack" in hub.fails("follow", "--print", "#reviews")
    refused = hub.fails("auth", "slack", stdin="xoxp-some-other-token\n")
    assert "invalid_auth" in refused
    assert "xoxp-some" not in refused
    manifest = YamlDocument("manifest", refused.split("\n\n", 1)[1].split("\n\n")[0].encode()).root
    assert set(manifest["oauth_config"]["scopes"]["user"]) == set(slack.scopes.split(","))
    assert "slack-app" in hub.fails("auth", "slack", stdin=APP_TOKEN)
    assert "xapp-" in hub.fails("auth", "slack-app", stdin=TOKEN)
    slack.scopes = "channels:history,channels:read"
    assert "lacks users:read" in hub.fails("auth", "slack", stdin=TOKEN)
    assert hub.data("auth")["tokens"]["slack"] == "not set"
    slack.scopes += ",users:read"
    stored = hub.ok("auth", "slack", stdin=TOKEN)
    assert "alice's, in Acme" in stored
    assert "lacks chat:write" in stored
    hub.spawn("Listen", "--follow", "#reviews")
