from zero_hub.api import Batch, Source, hookimpl


class Pulls(Source):
    def claim(self, target):
        return target if target.startswith("pull:") else None

    def poll(self, topic, cursor, ctx):
        return Batch(names=[f"git.example/acme/app/pull/{topic[5:]}"])

    @hookimpl
    def zero_sources(self):
        return [self]


def passes(hub, slack, task, text, **more):
    slack.post(text, **more)
    return bool(hub.news(task))


def test_mine_matches_exactly_the_pull_requests_followed_at_that_moment(hub, slack):
    hub.plugins["pulls"] = Pulls()
    hub.restart()
    task, link = hub.spawn(), "https://git.example/acme/app/pull/"
    hub.ok("follow", "#reviews", "--mine", task=task)
    assert not passes(hub, slack, task, f"<{link}12>")
    hub.ok("follow", "pull:12", task=task)
    card = {"pretext": "Review requested", "title": "Fix it", "title_link": f"{link}12"}
    slack.post("", None, bot_id="B1", username="GitHub", attachments=[card])
    assert f"> Review requested\n> Fix it {link}12\n" in hub.news(task)[0]
    button = {"type": "button", "text": {"type": "plain_text", "text": "Open"}, "url": f"{link}12"}
    assert passes(hub, slack, task, "CI", blocks=[{"type": "actions", "elements": [button]}])
    assert passes(hub, slack, task, f"_<{link}12/files|this one>_")
    assert not passes(hub, slack, task, f"<{link}123> and <{link}1>")
    hub.ok("unfollow", "pull:12", task=task)
    assert not passes(hub, slack, task, f"<{link}12>")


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
