import pytest

from zero_hub.api import Event
from zero_hub.api.agents import Limit, Usage
from zero_hub.config.key_bindings import ACTIONS, chords
from zero_hub.window.themes import theme_name


def test_following_and_integrations(hub, shop, sit):
    hub.agent.script = lambda t: t.host.report(Usage(limits=(Limit("Week", 0.5),))) or "ok"
    task = hub.spawn("Mind the shop", "--follow", "shop:1")
    shop.events += [Event("1", "An order", "Two hats"), Event("2", "A stranger", trusted=False)]
    hub.news(task)
    person = sit()
    person.press("f6")
    person.see("✓ 1 follow", "90 requests left", "An order", "delivered", "held", "50% used")
    person.press("f5", "enter")
    person.see("shop:1", "Mind the shop", "An order")
    person.click("An order")
    person.see("Two hats")
    person.press("up", "r")
    person.see("Pass this on to the agent?")
    person.press("y")
    person.until(lambda: "A stranger" in hub.agent.turns(task)[-1].text)
    shop.broken = True
    hub.poll()
    person.see("✗ cannot be read", "The key is wrong. Make another.", "Following 1")
    person.press("d", "y")
    person.see("Nothing is followed.")
    assert hub.data("following")["follows"] == []


def test_an_event_at_the_bottom_unfolds_into_view(hub, shop, sit):
    task = hub.spawn("Mind the shop", "--follow", "shop:1")
    shop.events.append(Event("1", "An order", "One\nTwo\nThree hats"))
    hub.news(task)
    person = sit(size=(80, 24))
    person.press("f5")
    person.see("An order")
    person.press("enter", "enter")
    person.see("Three hats")


def test_later_keeps_suggestions(hub, sit):
    hub.ok("later", "save", "An idea", "--file", "-", stdin="The **whole** of it", task=hub.spawn())
    person = sit()
    person.press("f4")
    person.see("SUGGESTED BY AGENTS", "goes in 6d", "The whole of it")
    person.press("y")
    person.see("SAVED")
    assert hub.data("later", "list")["items"][0]["expiresAt"] is None
    person.press("x")
    person.see("DONE")
    person.press("d", "n", "d", "y")
    person.see("Nothing is saved for later.")


def test_a_plugin_describes_its_own_setting(hub, sit):
    hub.ok("config", "set", "desktop.enabled", "false")
    about = hub.data("config")["descriptions"]["desktop.enabled"]
    assert about == "Whether the desktop shows notifications."


def test_settings_are_changed_and_a_wrong_value_is_explained(hub, sit):
    hub.configure(providers={"bot": {"type": "recorder", "env": {"KEY": "hunter2"}}})
    person = sit()
    person.press("super+comma")
    assert "hunter2" not in person.see("bot.env.KEY")
    person.click("bot.env.KEY")
    person.press("enter", "enter")  # the box is empty, as the value is hidden
    person.click("expiry_minutes")
    person.press("enter", *"soon", "enter")
    person.see("Not changed")
    person.press("ctrl+a", "5", "enter")
    person.see("Set asks.expiry_minutes.")
    assert hub.data("config", "get", "asks.expiry_minutes")["value"] == 5
    assert "hunter2" in (hub.home / "config.yaml").read_text()


def test_keys_are_rebound_at_once_and_the_help_shows_them(hub, sit):
    person = sit(size=(80, 24))
    hub.ok("config", "set", "window.keys.switch_task", "F9, ctrl+k")
    person.see("F9 switch")
    person.press("ctrl+s", "?")
    assert "ctrl+s" not in person.see("F9, ctrl+k", "Switch task")
    person.press("end")
    person.see("/change-directory", "(none)")
    person.press("q", "f9")
    person.see("type to narrow")
    assert "no action `swich`" in hub.fails("config", "set", "window.keys.swich", "f9")
    assert "not a key" in hub.fails("config", "set", "window.keys.quit", "control-q")


@pytest.mark.parametrize("group", ACTIONS)
def test_no_two_actions_of_a_group_share_a_default_key(group):
    keys = [key for default, _ in ACTIONS[group].values() for key in chords(default)]
    assert len(keys) == len(set(keys))


def test_every_page_fits_a_small_light_terminal(hub, sit):
    hub.configure(window={"theme": "light"})
    task = hub.spawn("Small")
    person = sit(size=(80, 24))
    assert not person.window.current_theme.dark
    for words in [
        "─ Small ─",
        "Nothing is saved",
        "no rules",
        "Nothing is followed",
        "SERVICES",
        "GENERAL",
    ]:
        person.press("]")
        person.see(words, "F2 Inbox", "F7 Settings", "F1 keys")
    person.open_task(task)
    person.press("ctrl+t")
    person.see("Details", task)
    person.press("escape")
    person.see("─ Message ─")


def test_the_theme_follows_the_terminal():
    rich = {"COLORTERM": "truecolor"}
    assert theme_name("auto", rich) == "dark"
    assert theme_name("auto", rich | {"COLORFGBG": "0;15"}) == "light"
    assert theme_name("auto", {}) == "terminal"
    assert theme_name("dark", {"NO_COLOR": "1"}) == "terminal"
