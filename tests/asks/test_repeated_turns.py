"""A turn that a kill cut off from its ask goes again, and asks again."""

import pytest

from zero_hub.testing import wait_for

ASKER = """
cat > heard
true > said
echo began >> turns
while [ -e hold ]; do sleep 0.02; done
answer=$(zero ask "Which colour?" 2>> said)
echo "It is $answer"
"""
HASTY_ASKER = """
tee -a heard | grep -c blue || zero ask "Which colour?" --async
while [ -e hold ]; do sleep 0.02; done
"""


@pytest.mark.parametrize("answered_first", [False, True])
def test_there_is_one_card_and_its_answer_counts(daemon, answered_first):
    daemon.add_agent("asker", ASKER)
    task = daemon.ok("spawn", "Paint it")
    card = daemon.next_ask()["id"]
    (daemon.folder / "hold").touch()
    daemon.kill()
    daemon.ok("hub", "start")
    wait_for(lambda: (daemon.folder / "turns").read_text().count("began") == 2)
    if answered_first:
        daemon.ok("answer", card, "blue")
    (daemon.folder / "hold").unlink()
    if not answered_first:
        wait_for(lambda: "waiting for the answer" in (daemon.folder / "said").read_text())
        daemon.ok("answer", card, "blue")
    assert "It is blue" in daemon.ok("wait", task, "--timeout", "20s")
    assert f"`zero wait {card}` gives its answer" in (daemon.folder / "heard").read_text()
    assert [ask["id"] for ask in daemon.data("list", "--all")["asks"]] == [card]
    assert (daemon.folder / "turns").read_text().count("began") == 2


def test_an_answer_that_came_before_the_kill_is_not_asked_for_again(daemon):
    daemon.add_agent("asker", HASTY_ASKER)
    (daemon.folder / "hold").touch()
    task = daemon.ok("spawn", "Paint it")
    card = daemon.next_ask()["id"]
    daemon.ok("answer", card, "blue")
    daemon.kill()
    (daemon.folder / "hold").unlink()
    daemon.ok("hub", "start")
    wait_for(lambda: "blue" in (daemon.folder / "heard").read_text())
    daemon.ok("wait", task)
    assert '"Which colour?" has been answered' in (daemon.folder / "heard").read_text()
    assert [ask["id"] for ask in daemon.data("list", "--all")["asks"]] == [card]
