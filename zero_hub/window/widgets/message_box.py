"""A message box: the composer with its draft, attachments, commands and completions."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget

from zero_hub.window.connection import HubError
from zero_hub.window.drafts import MessageDraft
from zero_hub.window.keymap import perform, typed
from zero_hub.window.render.primitives import line, on_click
from zero_hub.window.sanitize import sanitize
from zero_hub.window.widgets.base import Hints, InWindow
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed
from zero_hub.window.widgets.composer import Composer

COMMANDS = {
    "/attach": "Attach a picture or a file of the project",
    "/detach": "Take the attachments off",
    "/change-directory": "Start a new task in another folder",
}
_MENTION = re.compile(r"(?<!\S)@[\w./-]*$")


@dataclass(frozen=True)
class MessageTarget:
    """Where the box's message goes. Each `key` has a draft of its own."""

    key: str
    title: str
    send: Callable[[MessageDraft], Awaitable[object]]
    folder: str = ""
    """The task's folder. Files can be attached only when it is set."""
    hint: str = ""
    """What it shows while it is empty."""
    text: str = ""
    """What it starts with, where there is no draft."""
    once: bool = False
    """Whether the box gets another target after one message."""


class MessageBox(InWindow, Widget):
    def __init__(self) -> None:
        super().__init__()
        self.composer = Composer()
        self.composer.edited = self._edited
        self.target: MessageTarget | None = None
        self.files: tuple[str, ...] = ()
        self._offers = BlockList("offers", "rows fit", focusable=False)
        self._offers.clicked = lambda key: self.do_complete()
        self._attached = BlockList("attached", "bar fit", focusable=False)
        self._profiles: dict[str, str] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._offers, self._attached, self.composer)

    def hints(self) -> Hints:
        if self._offers.blocks:
            return [("complete", "complete"), ("back", "close")]
        return [("send", "send"), ("newline", "new line")]

    def set_target(self, target: MessageTarget) -> None:
        fresh = self.target is None or self.target.key != target.key
        if fresh or (self.target and self.target.title != target.title):
            self.border_title = Text(target.title)
        if self.target is None or self.target.hint != target.hint:
            self.composer.placeholder = Content(target.hint)
        self.target = target
        if fresh:
            self._profiles = None
            self._load(self._kept(target))

    def reload_draft(self) -> None:
        """The draft may have changed in another box: the inbox's and the task's share one."""
        held = MessageDraft(self.composer.text, self.files)
        if self.target and (draft := self._kept(self.target)) != held:
            self._load(draft)

    def discard(self) -> None:
        self._load(MessageDraft())
        self._keep()

    async def take_key_first(self, event: events.Key) -> bool:
        """While completions are on offer, the keys of a list work on them."""
        actions = [] if typed(event) else self.window.keymap.actions(event)
        if self._offers.blocks and "back" in actions:
            self._offer({})
            return True
        moves = [action for action in actions if action in ("up", "down")]
        return bool(self._offers.blocks) and await perform([self._offers], moves)

    def do_complete(self) -> bool:
        offer, word = self._offers.cursor, self._word()
        if not (offer and self._offers.blocks and word):
            return False
        row, column = end = self.composer.cursor_location
        start = (row, column - len(word))
        self.composer.replace(f"{offer} ", start, end, maintain_selection_offset=False)
        return True

    def do_send(self) -> None:
        word = self._word()
        if word != self._offers.cursor and self.do_complete() and word.startswith("@"):
            return
        target, draft = self.target, MessageDraft(self.composer.text, self.files)
        name, _, rest = draft.text.strip().partition(" ")
        if name in COMMANDS and "\n" not in rest:
            if refusal := self._command(name, rest.strip()):
                self.window.show_error(refusal)
            else:
                self.composer.clear()
        elif target and draft.text.strip():
            self.discard()
            self.window.work(self._send(target, draft), keys_wait=target.once)
        elif draft.files:
            self.window.say("Add a message to send the attachment with.")

    def do_browse_files(self) -> None:
        if refusal := self._add_file(""):
            self.window.show_error(refusal)

    def do_detach(self, path: str) -> None:
        self._change_files(each for each in self.files if each != path)

    def _command(self, name: str, rest: str) -> str:
        """Run a slash command. Return why it was refused, or an empty string."""
        path = rest.strip("'\"").replace("\\ ", " ")  # as a terminal writes a dropped file
        if name == "/attach":
            return self._add_file(path)
        if name == "/change-directory":
            here = self.target.folder if self.target else ""
            self.window.start_elsewhere(path if path[:1] == "~" else os.path.join(here, path))
        elif rest:
            return "`/detach` takes every attachment off. To take off one, click its ✕."
        else:
            self._change_files(())
        return ""

    def _add_file(self, given: str) -> str:
        from zero_hub.window.dialogs.file_browser import pick_file

        def add(path: str) -> None:
            self._change_files([*self.files, os.path.normpath(path)])

        if not (self.target and self.target.folder):
            return "Files can go only with a new message to a task."
        here = self.window.folder if self.window.connection.computer else self.target.folder
        path = os.path.join(here, os.path.expanduser(given))
        if os.path.isfile(path):
            add(path)
        elif os.path.isdir(path) or not given:
            pick_file(self.window, path, add)
        else:
            return f"There is no file {path}. `/attach` alone opens a browser."
        return ""

    async def _send(self, target: MessageTarget, draft: MessageDraft) -> None:
        """Messages go in order, and one that fails is put back before what was typed since."""
        key = self._key(target)
        try:
            async with self.window.sending:
                await target.send(draft)
        except (HubError, asyncio.CancelledError):
            since = self.window.drafts.get(key)
            text = "\n".join(filter(None, [draft.text, since.text]))
            whole = MessageDraft(text, tuple(dict.fromkeys(draft.files + since.files)))
            self.window.keep_draft(key, whole)
            if self.is_running:
                self.window.reload_drafts()
            raise

    def _key(self, target: MessageTarget) -> str:
        return f"{self.window.connection.computer} {target.key}"

    def _kept(self, target: MessageTarget) -> MessageDraft:
        draft = self.window.drafts.get(self._key(target))
        return MessageDraft(draft.text or target.text, draft.files)

    def _load(self, draft: MessageDraft) -> None:
        self.composer.start(draft.text)
        self._set_files(draft.files)
        self._offer({})

    def _set_files(self, files: tuple[str, ...]) -> None:
        self.files = files
        self._attached.show([fixed(path, _attachment(path)) for path in files])

    def _change_files(self, files: Iterable[str]) -> None:
        self._set_files(tuple(dict.fromkeys(files)))
        self._keep()

    def _keep(self) -> None:
        if self.target:
            self.window.keep_draft(
                self._key(self.target), MessageDraft(self.composer.text, self.files)
            )

    def _edited(self) -> None:
        self._keep()
        self._suggest()

    def _word(self) -> str:
        """The command or mention that ends at the cursor."""
        row, column = self.composer.cursor_location
        before = self.composer.document[row][:column]
        if before.startswith("/") and " " not in before and before == self.composer.text:
            return before
        found = _MENTION.search(before[-200:])
        return found[0] if found else ""

    def _suggest(self) -> None:
        word = self._word()
        if word.startswith("@") and self._profiles is None:
            self._profiles = {}
            self.window.work(self._learn_profiles())
        known = COMMANDS | (self._profiles or {})
        self._offer({k: v for k, v in known.items() if word and k.lower().startswith(word.lower())})

    async def _learn_profiles(self) -> None:
        folder = self.target.folder if self.target else ""
        data = await self.window.connection.call("feed", "agents", "--", folder or "~")
        self._profiles = {f"@{each['name']}": each["description"] for each in data["profiles"]}
        self._suggest()

    def _offer(self, offers: dict[str, str]) -> None:
        if offers or self._offers.blocks:
            self._offers.show([ListBlock(k, partial(_offer, k, v)) for k, v in offers.items()])
            self._offers.point(next(iter(offers), None))
            self.window.redraw_bars()


def _offer(name: str, about: str) -> Text:
    return line((name, "bold"), (f"  {about}", "dim"))


def _attachment(path: str) -> Text:
    name = sanitize(os.path.basename(path))
    return line(("+ ", "dim"), (name, "cyan"), " ", ("✕", on_click("detach", path)))
