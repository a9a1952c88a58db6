from tests.support.mishaps import MERGED, READY, Forge, run
from zero_hub.testing import wait_for


def test_a_tap_releases_a_stranger_s_text(start_hub, pager):
    forge = Forge()
    hub = start_hub({"pager": pager, "feed": forge})
    pager.pair(hub)
    task = hub.spawn()
    hub.ok("follow", "feed:a", task=task)
    forge.post("1", "A comment", body="<b>Try @all</b>", author="mallory", trusted=False)
    hub.poll()
    card = wait_for(lambda: hub.advance(1) or pager.sent)[0]
    assert "│ <b>Try @all</b>" in card.text
    assert pager.tap(card, "Release") == "Answered: Release."
    assert "<b>Try @all</b>" in hub.agent.turn(task, 2).text


def test_a_task_whose_pull_request_merged_is_told_as_done(start_hub, pager):
    forge = Forge()
    hub = start_hub({"pager": pager, "feed": forge})
    pager.pair(hub)
    task = run(hub, "Opened.\n[zero: waiting]", "--label", "cache")
    forge.open(hub, task, 7, READY)
    hub.agent.script = lambda turn: "It is in.\n[zero: done]"
    forge.post("merged", topic="feed:7")
    forge.set(hub, 7, MERGED)
    wait_for(lambda: hub.advance(5) or [n for n in pager.sent if n.title == "cache is done"])
