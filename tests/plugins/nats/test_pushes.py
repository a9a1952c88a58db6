"""The real GitHub and Slack plugins: a hub that follows nothing takes the pushes for another."""

from contextlib import closing

from tests.support.github import REPOSITORY, SECRET, deliver
from tests.support.github_standin import FullStandIn
from tests.support.nats_server import in_team
from tests.support.slack import APP_TOKEN, TOKEN, Slack
from zero_hub.testing import wait_for


def test_one_webhook_wakes_a_task_on_another_hub(start_hub, server):
    with FullStandIn() as github:
        settings = github.settings | {"poll_seconds": 86400}
        front = in_team(start_hub(github=settings), server)
        laptop = in_team(start_hub(env=github.env, github=settings), server)
        pull = github.pull()
        first = pull.comment_on("bob", "app.py", 1, "Why?")
        task = laptop.spawn("Look after it", "--follow", pull.url)
        threaded = laptop.spawn("Answer", "--follow", pull.link(first))
        front.ok("auth", "github-webhook", stdin=SECRET)
        with front.popen("webhook", "serve", "--port", 0) as serving:
            try:
                url = serving.stdout.readline().split()[-1]
                pull.reply("bob", first, "Please rename it")
                deliver(url, {"repository": REPOSITORY, "issue": {"number": pull.number}})
                for each in (task, threaded):
                    assert "Please rename it" in laptop.agent.turn(each, 2).text
                pull.status("deploy", "failure")
                deliver(url, {"repository": REPOSITORY, "sha": pull.head})
            finally:
                serving.terminate()
        assert "deploy failed" in laptop.agent.turn(task, 3).text


def test_one_slack_socket_wakes_a_task_on_another_hub(start_hub, server):
    with closing(Slack()) as slack:
        settings = {"api_url": slack.url, "poll_seconds": 3600, "requests_per_minute": 60_000}
        laptop = in_team(start_hub(env={"SLACK_TOKEN": TOKEN}, slack=settings), server)
        slack.now = laptop.now
        task = laptop.spawn("Listen", "--follow", "#reviews")
        in_team(start_hub(env={"SLACK_APP_TOKEN": APP_TOKEN}, slack=settings), server)
        wait_for(lambda: slack.sockets)
        slack.post("Ready for review")
        assert "Ready for review" in laptop.agent.turn(task, 2).text
