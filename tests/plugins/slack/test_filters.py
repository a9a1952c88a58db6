from tests.support.github_standin import FullStandIn


def passes(hub, slack, task, text, **more):
    slack.post(text, **more)
    return bool(hub.news(task))


def test_mine_matches_exactly_the_pull_requests_followed_at_that_moment(hub, slack):
    with FullStandIn() as github:
        hub.stop()
        hub.env |= github.env
        hub.configure(github=github.settings)
        hub.start()
        task, link = hub.spawn(), github.pull().url
        hub.ok("follow", "#reviews", "--mine", task=task)
        assert not passes(hub, slack, task, f"<{link}>")
        hub.ok("follow", link, task=task)
        card = {"pretext": "Review requested", "title": "Fix it", "title_link": link}
        slack.post("", None, bot_id="B1", username="GitHub", attachments=[card])
        assert f"> Review requested\n> Fix it {link}\n" in hub.news(task)[0]
        button = {"type": "button", "text": {"type": "plain_text", "text": "Open"}, "url": link}
        assert passes(hub, slack, task, "CI", blocks=[{"type": "actions", "elements": [button]}])
        assert passes(hub, slack, task, f"_<{link}/files|this one>_")
        assert not passes(hub, slack, task, f"<{link}3>")
        hub.ok("unfollow", link, task=task)
        assert not passes(hub, slack, task, f"<{link}>")


def test_about_matches_whole_words_of_the_message_alone(hub, slack, task):
    hub.ok("follow", "#reviews", "--about", "deploy,roll back,bob,reviews,R&D,部署,café", task=task)
    for text in [
        "DEPLOY!",
        "a _deploy_",
        "*roll\nback*",
        "R&amp;D",
        "已部署了",
        "请deploy吧",
        "cafe\u0301",
    ]:
        assert passes(hub, slack, task, text), text
    for text in ["redeploy", "deploys", "deploy_id", "pre_deploy", "roll it back"]:
        assert not passes(hub, slack, task, text), text
    assert not passes(hub, slack, task, "a guest, on another matter", user="UGUEST")
    assert hub.data("list")["asks"] == []
