import io
import re
from concurrent.futures import ThreadPoolExecutor

import segno

from tests.support.mishaps import on_terminal
from tests.support.phone import ME
from zero_hub.api import Trouble
from zero_hub.notifications.channels import Channels
from zero_hub.testing import wait_for


def listed(hub):
    return next(row for row in hub.data("phone")["channels"] if row["name"] == "pager")


def test_the_set_up_waits_for_the_code_and_ends_with_a_test_card(start_hub, pager):
    hub = start_hub({"pager": pager})
    hub.ok("ask", "Asked before?", "--async")
    setting_up = hub.begin("phone", "pager")
    code = wait_for(lambda: hub.inside(lambda s: s[Channels].pairings.get("pager"))).code
    assert listed(hub)["state"] == "pairing"
    assert pager.type("/start wrong", sender="stranger") == ""
    assert pager.type(code.upper()).startswith("Paired.")
    reply = setting_up.result(30)
    assert reply.stdout == f"Paired with {ME}. A test card is on your phone.\n"
    assert f"Only the test reads these.\n\nSend {code}." in reply.stderr
    test = pager.notice("Test card")
    assert pager.tap(test, "It works") == "Your tap reached the hub."
    assert pager.ending(test).buttons == ()
    assert pager.notice("Asked before?")
    assert pager.type(code, sender="stranger") == ""


def test_a_terminal_gets_the_link_as_a_qr_code(start_hub, pager):
    hub, drawn = start_hub({"pager": pager}), io.StringIO()
    with ThreadPoolExecutor() as pool:
        shown = pool.submit(on_terminal, hub, 80, "phone", "pager")
        code = wait_for(lambda: hub.inside(lambda s: s[Channels].pairings.get("pager"))).code
        pager.type(code)
    segno.make_qr(f"pager:{code}", error="l").terminal(drawn, border=2, compact=True)
    assert drawn.getvalue().strip() in shown.result()


def test_a_code_expires_and_the_earlier_pairing_stays(hub, pager):
    code = hub.data("phone", "pager")["code"]
    hub.advance(601)
    assert pager.type(code, sender="another") == ""
    assert pager.type("/board") == "There are no tasks."


def test_off_revokes_the_person_and_the_buttons(hub, pager):
    ask = hub.ok("ask", "Which?", "--option", "A", "--option", "B", "--async")
    old = pager.notice("Which?")
    assert hub.ok("phone", "off") == "Turned off pager."
    hub.restart()
    assert listed(hub)["state"] == "off"
    assert "No channel is set up" in hub.fails("phone", "test")
    code = hub.data("phone", "pager")["code"]
    assert pager.tap(old, "A") == ""
    pager.type(code)
    assert "no longer good" in pager.tap(old, "A")
    assert hub.data("status", ask)["state"] == "open"


def test_a_task_cannot_pair_or_turn_off(hub):
    task = hub.spawn()
    for name in ("pager", "off", "test"):
        assert hub.zero("phone", name, task=task).code == 1
    assert listed(hub)["state"] == "on"
    assert "There is no channel 'fax'" in hub.fails("phone", "off", "fax")


def test_trouble_shows_until_it_is_mended(hub, pager):
    assert re.search("ok +phone pager +the pager is fine", hub.zero("doctor").stdout)
    pager.listen_error = Trouble("The token hunter2-hunter2 is refused.")
    hub.restart()
    assert wait_for(lambda: listed(hub)["trouble"]) == "The token [token] is refused."
    assert re.search("problem +phone pager +The token", hub.zero("doctor").stdout)
    assert "failing: The token" in hub.ok("plugin", "list")
    shown = hub.data("feed", "integrations")["integrations"]
    assert [each["name"] for each in shown if not each["ok"]] == ["pager"]
    pager.listen_error = None
    wait_for(lambda: hub.advance(61) or not listed(hub)["trouble"])
    pager.error = Trouble("The chat is gone.")
    assert "has not reached pager. The chat is gone." in hub.fails("phone", "test")
    pager.error = None
    assert hub.ok("phone", "test") == "Sent a test card to pager."
