"""The Tasks page, which shows one task: its conversation, queue, composer and details."""

import contextlib
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from zero_hub.window.connection import HubError
from zero_hub.window.drafts import MessageDraft
from zero_hub.window.model import MessageData, TaskData
from zero_hub.window.pages.ask_panel import AskPanel
from zero_hub.window.pages.base import BasePage
from zero_hub.window.render import empty_states, tasks
from zero_hub.window.render.primitives import SplitRow, line, on_click, state_words
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed
from zero_hub.window.widgets.conversation import ConversationList
from zero_hub.window.widgets.message_box import MessageBox, MessageTarget
from zero_hub.window.widgets.message_queue import QueueList

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_ROOMY_COLUMNS = 150
"""From this width of the window, the details leave the conversation room enough."""


class TaskPage(BasePage):
    with_sidebar = True

    def __init__(self, task_list: BlockList) -> None:
        super().__init__()
        self._task_list = task_list
        self.shown: TaskData | None = None
        self.conversation = ConversationList()
        self.conversation.queue_changed = self._queue_changed
        self.queue = QueueList()
        self.queue.edit = self._edit
        self.message_box = MessageBox()
        self.ask_panel = AskPanel(self.send, self.message_box.composer)
        self.details = BlockList("details", "pane")
        self.details.border_title = "Details"
        self._banner = BlockList("banner", "bar fit", focusable=False)
        self._edits: dict[str, MessageData] = {}
        """For each task, the queued message that its box is editing."""
        self._branch = ""
        self._branch_for: object = None
        """The task and its last turn's end, as they were when the branch was read."""

    def compose(self) -> ComposeResult:
        with Container(id="talk"):
            yield from (self.conversation, self._banner, self.queue, self.ask_panel)
            yield self.message_box
        yield self.details

    def hints(self) -> Hints:
        if self._editing:
            return [("back", "cancel")]
        answers = self.ask_panel.display and self.message_box.composer.has_keys
        return [
            *([("previous_pane", "answer")] if answers else []),
            ("changes", "changes"),
            ("details", "details"),
        ]

    @property
    def in_turn(self) -> bool:
        return bool(self.shown and self.window.board.in_turn(self.shown.id))

    @property
    def _editing(self) -> MessageData | None:
        return self._edits.get(self.shown.id) if self.shown else None

    def turn_to(self, task: TaskData | None) -> None:
        if (task and task.id) != (self.shown and self.shown.id):
            self.queue.task_id = task.id if task else ""
            self.shown = task
            self._branch = ""
            self.conversation.turn_to(task)

    def on_resize(self) -> None:
        self.set_class(self.app.size.width >= _ROOMY_COLUMNS, "roomy")

    def leave(self) -> None:
        self.conversation.stop_reading()

    def enter(self) -> None:
        self.ask_panel.answer_guard.disturb()
        self.update()
        self.screen.set_focus(self.message_box.composer if self._writable() else self._task_list)

    def update(self) -> None:
        self.set_class(self.shown is None, "empty")
        self.conversation.read()
        self.ask_panel.show_for(self.shown.id if self.shown else "")
        if self.shown:
            self._draw(self.shown)
        else:
            self._draw_nothing()

    async def take_words(self, words: str) -> bool:
        """Someone who has clicked on the conversation, and then types, means the composer."""
        if writable := self._writable():
            self.screen.set_focus(self.message_box.composer)
            self.message_box.composer.take_paste(words)
        return writable

    def scrolled(self) -> BlockList:
        return self.conversation

    def do_back(self) -> None:
        if self._editing:
            self._cancel_edit(self._editing)
        elif self.message_box.composer.has_keys:
            self.screen.set_focus(self._task_list)
        else:
            self.set_class(self.has_class("toggled") and not self._details_cover(), "toggled")
            self.enter()

    def toggle_details(self) -> None:
        self.toggle_class("toggled")
        if self._details_cover():
            self.screen.set_focus(self.details)
        else:
            self.enter()

    def _draw_nothing(self) -> None:
        window = self.window
        self.conversation.border_title = self.conversation.border_subtitle = None
        self._banner.show([])
        advice = empty_states.nothing_open(window.board, window.keymap, window.connection.computer)
        self.conversation.show([fixed("empty", advice)])
        if self.message_box.composer.has_keys:
            self.screen.set_focus(self._task_list)

    def _draw(self, task: TaskData) -> None:
        board = self.window.board
        task = self.shown = board.tasks.get(task.id, task)
        closed = task.id not in board.tasks
        self.conversation.border_title = Text(task.label)
        if self._branch_for != (task.id, task.ended_at):
            self._branch_for = (task.id, task.ended_at)
            self.window.work(self._read_branch(task.id))
        branch = self._branch or (task.pull.head_branch if task.pull else "")
        state = Text("closed") if closed else state_words(task.state)
        where = [
            branch if len(branch) < 30 else f"{branch[:28]}…",
            task.pull and f"#{task.pull.number}",
        ]
        self.conversation.border_subtitle = line(*(f"{each} · " for each in where if each), state)
        self.conversation.set_working(task.state == "working" and not closed)
        follows = tuple(each for each in board.follows.values() if each.task == task.id)
        folder = self.window.from_home(task.where)
        about = partial(tasks.details, task, board.name(task.lead), branch, folder, follows)
        self.details.show([ListBlock("details", about, selectable=False)])
        self._banner.show(self._call_to_act(task, closed))
        self.message_box.set_target(self._target(task))

    async def _read_branch(self, task: str) -> None:
        with contextlib.suppress(HubError):  # the status line already says that the hub is gone
            branch = (await self.window.connection.call("feed", "branch", task))["branch"]
            if self.shown and self.shown.id == task and branch != self._branch:
                self._branch = branch
                self._draw(self.shown)

    def _writable(self) -> bool:
        return self.shown is not None and not self._details_cover()

    def _details_cover(self) -> bool:
        """In a narrow window the details take the conversation's place."""
        return self.has_class("toggled") and self.screen.has_class("narrow")

    def _call_to_act(self, task: TaskData, closed: bool) -> list[ListBlock]:
        def banner(said: Text, action: str, verb: str) -> list[ListBlock]:
            hint = line((f"{self.window.keymap.label(action)} {verb}", on_click(action)))
            return [fixed("banner", SplitRow(said, line(hint, style="bold")))]

        if closed:
            return [
                fixed("banner", line("This task is closed. A message brings it back.", style="dim"))
            ]
        if task.asks:
            return []
        if task.state in ("failed", "paused"):
            return banner(line(state_words(task.state), " ", task.detail), "resume", "resume")
        if self.window.board.turns.get(task.id) == "interrupted":
            return banner(Text("Interrupted. The queue is held.", "yellow"), "resume", "resume")
        return []

    def _target(self, task: TaskData) -> MessageTarget:
        if message := self._editing:
            save = partial(self._save, task, message)
            title = "Edit the queued message"
            return MessageTarget(f"edit {message.id}", title, save, text=message.text, once=True)
        stop = self.window.keymap.label("cancel")
        busy = " · joins the queue" + (f" · {stop} interrupts" if stop else "")
        title = f"Message{busy}" if self.in_turn else "Message"
        send, hint = partial(self.send, task), "Write here. / for commands, @ for profiles"
        return MessageTarget(f"task {task.id}", title, send, task.folder, hint)

    async def send(self, task: TaskData, draft: MessageDraft) -> None:
        far = bool(self.window.connection.computer)  # its hub has none of this machine's files
        files = [
            f"--{'attach' if far or path.lower().endswith(_PICTURES) else 'file'}={path}"
            for path in draft.files
        ]
        await self.window.run_command(
            "send", *files, "--", task.id, draft.text, said="" if self.display else "Sent."
        )
        if self.shown and self.shown.id == task.id:
            self.conversation.follow_the_end()

    def _edit(self, message: MessageData) -> None:
        self._edits[self.queue.task_id] = message
        self.enter()

    def _cancel_edit(self, message: MessageData) -> None:
        from zero_hub.window.dialogs.prompts import confirm

        def cancel() -> None:
            self.message_box.discard()
            self._edits.pop(self.queue.task_id, None)
            self.update()

        if self.message_box.composer.text in ("", message.text):
            cancel()
        else:
            confirm(self.window, "Drop your changes?", self.message_box.composer.text, cancel)

    async def _save(self, task: TaskData, message: MessageData, draft: MessageDraft) -> None:
        """If the message went while it was being edited, the new words follow it."""
        try:
            await self.window.run_command(
                "queue", "update", "--", task.id, message.id, draft.text, said="Saved."
            )
        except HubError as error:
            if error.code != "not_queued":
                raise
            await self.send(task, draft)
            self.window.say("That message had already gone, so this went as a new one.")
        self._edits.pop(task.id, None)
        self.update()

    def _queue_changed(self, messages: tuple[MessageData, ...]) -> None:
        if not messages and self.queue.has_keys:
            self.screen.set_focus(self.message_box.composer)
        self.queue.fill(messages)
