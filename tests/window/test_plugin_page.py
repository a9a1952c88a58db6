import re
from pathlib import Path

import pytest

from zero_hub.api import PageAction, PageDetail, PageRow, WindowPage, hookimpl

GUIDE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text()


class Gives:
    def __init__(self, make):
        self.make = make

    @hookimpl
    def zero_pages(self):
        return [self.make()]


class Example:
    """The plugin in the guide."""

    def __init__(self):
        code = re.search(r"## A page in the window.*?```python\n(.*?)```", GUIDE, re.DOTALL)[1]
        exec(code, vars(self))


@pytest.fixture
def plugin():
    return Example()


@pytest.fixture
def hub(start_hub, plugin):
    return start_hub({"third": plugin})


def test_a_plugins_page_shows_and_acts(plugin, sit):
    person = sit()
    person.see("F9 Deploys")
    person.press("f9")
    person.see("─ Deploys ─", "○ shop", "○ blog", "Version v12", "s ship")
    person.press("down", "s")
    person.see("Ship it?")
    person.press("y")
    person.see("Shipped blog.")
    assert plugin.WAITING == {"shop": "v12"}
    person.lose_sight_of("○ blog")


def test_plugins_keys_are_rebound_and_in_the_help(hub, sit):
    for name, key in {"deploys": "f10", "ship": "u", "later": "f11", "mark_done": "z"}.items():
        hub.ok("config", "set", f"window.keys.{name}", key)
    hub.ok("later", "save", "An idea", "--asked")
    person = sit()
    person.press("f11")
    person.see("An idea", "z done")
    person.press("z")
    person.see("DONE")
    person.press("f10")
    person.see("○ shop", "u ship")
    person.press("f1")
    assert re.search(r"F10 +Deploys +deploys", person.see("Anywhere".upper()))


@pytest.mark.parametrize(
    ("plugin", "shown"),
    [
        (Gives(lambda: WindowPage("odd", lambda *_: 1 / 0, print, "f9")), "ZeroDivisionError"),
        (Gives(lambda: WindowPage("odd", lambda *_: ["text"], print, "f9")), "cannot be shown"),
        (
            Gives(
                lambda: WindowPage(
                    "odd",
                    lambda *_: [PageRow("1", "\x1b[2J", color="no")],
                    lambda *_: PageDetail(),
                    "f9",
                )
            ),
            "␛[2J",
        ),
    ],
)
def test_a_page_that_goes_wrong_harms_nothing(sit, shown):
    person = sit()
    person.press("f9")
    person.see(shown)


@pytest.mark.parametrize(
    "plugin",
    [
        Gives(lambda: WindowPage("Two words", print, print)),
        Gives(lambda: WindowPage("odd", print, print, actions=[PageAction("go", print, None)])),
    ],
)
def test_a_plugin_with_a_wrong_page_is_set_aside_and_its_keys_stay_valid(hub, sit):
    hub.ok("config", "set", "window.keys.go", "f9")
    assert "Odd" not in sit().see("F4 Later")
    assert "set aside" in hub.zero("plugin", "list").stdout
