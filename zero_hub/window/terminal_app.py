"""The Textual app's terminal side: themes, status messages, the clipboard, signals and title."""

import asyncio
import contextlib
import signal
import sys
import threading
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from rich.theme import Theme
from textual.app import App
from textual.dom import DOMNode
from textual.timer import Timer

from zero_hub.relay.home import Home
from zero_hub.window import terminal_title, themes
from zero_hub.window.drafts import DraftStore, MessageDraft
from zero_hub.window.keymap import Keymap
from zero_hub.window.model import PageData, Preferences
from zero_hub.window.sanitize import sanitize

_SAY_SECONDS = 4
_ERROR_SECONDS = 12
_SAVE_SECONDS = 1
_LEAVE_SECONDS = 2
_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
_MARKDOWN_STYLES = {
    "markdown.code": "cyan",
    "markdown.code_block": "none",
    "markdown.block_quote": "dim",
    "markdown.item.bullet": "dim",
    "markdown.item.number": "dim",
    "markdown.table.border": "dim",
    "markdown.table.header": "bold",
    **{f"markdown.h{level}": "bold" for level in range(1, 7)},
}


class TerminalApp(App[None], inherit_bindings=False):
    CSS_PATH = Path(__file__).with_name("window.tcss")
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]

    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__(ansi_color=True if env.get("NO_COLOR") else None)
        self.keymap = Keymap({})
        self.drafts = DraftStore(Path(Home.of(dict(env)).data, "drafts"))
        self.sending = asyncio.Lock()
        """Held while a message goes to the hub, so that they arrive in order."""
        self.status_message = ""
        self.published: terminal_title.TerminalStatus | None = None
        self._env = env
        self._unsay: Timer | None = None
        self._saving: Timer | None = None
        self.ansi_theme_dark, self.ansi_theme_light = themes.DARK_COLOURS, themes.LIGHT_COLOURS
        for theme in (themes.DARK, themes.LIGHT, themes.TERMINAL):
            self.register_theme(theme)
        self.theme = themes.theme_name("auto", env)
        self.console.push_theme(Theme(_MARKDOWN_STYLES))

    def on_mount(self) -> None:
        if not self.is_headless:
            for number in _ENDING_SIGNALS:
                asyncio.get_running_loop().add_signal_handler(number, self._end_on, number)
        self.set_timer(0.3, _warm_up)

    def on_unmount(self) -> None:
        self.drafts.save()

    def apply_preferences(self, preferences: Preferences, pages: list[PageData]) -> None:
        self.keymap = Keymap(preferences.keys, pages)
        self.theme = themes.theme_name(preferences.theme, self._env)

    def around_focus(self) -> list[DOMNode]:
        """The focused widget and its ancestors. The app is left out while a dialog is open."""
        nodes = (self.focused or self.screen).ancestors_with_self
        return [node for node in nodes if node is not self or not self.screen.is_modal]

    def on_descendant_focus(self) -> None:
        self.redraw_bars()

    def redraw_bars(self) -> None:
        """Show `status_message`, and the keys that work where the focus is."""

    def say(self, words: str) -> None:
        """Put a few words on the status line, for a moment."""
        if self._unsay:
            self._unsay.stop()
        self.status_message = sanitize(words)
        self._unsay = self.set_timer(_SAY_SECONDS, lambda: self.say("")) if words else None
        self.redraw_bars()

    def show_error(self, words: str) -> None:
        self.notify(sanitize(words), severity="error", timeout=_ERROR_SECONDS, markup=False)

    def keys_missed(self, at: float) -> None:
        """Called when the next keys may be the rest of a sentence, and so no commands."""

    def keep_draft(self, key: str, draft: MessageDraft) -> None:
        self.drafts.put(key, draft)
        if not self.is_running:
            self.drafts.save()
        elif self._saving is None:
            self._saving = self.set_timer(_SAVE_SECONDS, self._save_drafts)

    def copy(self, text: str, said: str = "Copied.") -> None:
        self.copy_to_clipboard(text)
        self.say(said)

    def publish(self, status: terminal_title.TerminalStatus) -> None:
        if status != self.published and self.is_running:
            self.published = status
            self._to_terminal(status.escapes)

    def do_open_link(self, url: str) -> None:
        """With no desktop, a browser would open in this very terminal."""
        if sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & self._env.keys():
            threading.Thread(target=self.open_url, args=[url], daemon=True).start()
        else:
            self.copy(url, "Copied the link: there is no browser here.")

    def do_next_pane(self) -> None:
        self.screen.focus_next()

    def do_previous_pane(self) -> None:
        self.screen.focus_previous()

    async def do_quit(self) -> None:
        """A message that is on its way gets a moment to arrive; after that it is a draft again."""
        await asyncio.sleep(0)  # one sent with the very last key has yet to take the lock
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LEAVE_SECONDS), self.sending:
                pass
        self.exit()

    def _save_drafts(self) -> None:
        self._saving = None
        self.drafts.save()

    def _end_on(self, number: int) -> None:
        self.exit(return_code=128 + number)

    def _to_terminal(self, escapes: str) -> None:
        if self._driver:
            self._driver.write(escapes)


def _warm_up() -> None:
    """Import what a conversation needs before the first one is opened."""
    threading.Thread(target=import_module, args=["zero_hub.window.render.markdown"]).start()
