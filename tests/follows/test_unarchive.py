import pytest


@pytest.mark.parametrize("other_stays", [True, False])
def test_it_hears_once_what_was_read_for_another_task_meanwhile(hub, feed, other_stays):
    task, other = (hub.spawn("Watch", "--follow", "feed:a") for _ in range(2))
    feed.post("before")
    hub.news(task)
    hub.ok("archive", task)
    feed.post("meanwhile")
    feed.post("orders", author="eve", trusted=False)
    hub.news(other)
    if not other_stays:
        hub.ok("unfollow", "feed:a", task=other)
    feed.post("unread")
    hub.ok("unarchive", task)
    hub.news(task)
    heard = "".join(turn.text for turn in hub.agent.turns(task))
    keys = ("> before", "> meanwhile", "> unread", "> orders", "may not hear")
    assert [heard.count(key) for key in keys] == [1, 1, 1, 0, 0]


def test_a_topic_that_another_task_began_afresh_has_a_gap_which_is_told(hub, feed):
    task = hub.spawn("Watch", "--follow", "feed:a")
    hub.ok("archive", task)
    feed.post("lost")
    hub.spawn("Watch", "--follow", "feed:a")
    feed.post("later")
    hub.poll()
    hub.ok("unarchive", task)
    heard = "".join(hub.news(task))
    assert ("may not hear" in heard, "> later" in heard) == (True, True)
