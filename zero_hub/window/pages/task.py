"""One task: its conversation, queue, composer and details."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from zero_hub.window.drafts import Draft
from zero_hub.window.drawing import empty, tasks
from zero_hub.window.drawing.pieces import Spread, line, on_click, state_words
from zero_hub.window.model import Message, Task
from zero_hub.window.pages.page import Page
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.blocks import Block, fixed
from zero_hub.window.widgets.conversation import Conversation
from zero_hub.window.widgets.lines import Lines
from zero_hub.window.widgets.queue import Queue
from zero_hub.window.widgets.writer import Purpose, Writer

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


class TaskPage(Page):
    with_sidebar = True

    def __init__(self) -> None:
        super().__init__()
        self.shown: Task | None = None
        self.conversation = Conversation()
        self.conversation.queue_changed = self._queue_changed
        self.queue = Queue()
        self.queue.edit = self._edit
        self.writer = Writer()
        self.details = Lines("details", "pane")
        self.details.border_title = "Details"
        self._banner = Lines("banner", "bar fit", focusable=False)
        self._editing: Message | None = None

    def compose(self) -> ComposeResult:
        with Container(id="talk"):
            yield from (self.conversation, self._banner, self.queue, self.writer)
        yield self.details

    def hints(self) -> Hints:
        if self._editing:
            return [("back", "cancel")]
        return [("details", "details")]

    @property
    def in_turn(self) -> bool:
        board, task = self.window.board, self.shown
        return bool(task and (task.state == "working" or board.turns.get(task.id) == "running"))

    def turn_to(self, task: Task | None) -> None:
        if (task and task.id) != (self.shown and self.shown.id):
            self._editing = None
            self.queue.task_id = task.id if task else ""
            self.shown = task
            self.conversation.turn_to(task.id if task else None)

    def enter(self) -> None:
        self.update()
        writable = self.shown and not self._details_cover()
        self.screen.set_focus(self.writer.composer if writable else self.window.sidebar.rows)

    def update(self) -> None:
        board = self.window.board
        self.set_class(self.shown is None, "empty")
        if self.shown is None:
            self.conversation.border_title = self.conversation.border_subtitle = None
            self._banner.show([])
            return self.conversation.show(
                [
                    fixed(
                        "empty",
                        empty.nothing_open(
                            board, self.window.keymap, self.window.connection.computer
                        ),
                    )
                ]
            )
        task = self.shown = board.tasks.get(self.shown.id, self.shown)
        closed = task.id not in board.tasks
        self.conversation.border_title = Text(task.label)
        self.conversation.border_subtitle = Text("closed") if closed else state_words(task.state)
        self.conversation.set_working(task.state == "working" and not closed)
        follows = tuple(each for each in board.follows.values() if each.task == task.id)
        about = partial(tasks.details, task, board.name(task.lead), follows)
        self.details.show([Block("details", about, selectable=False)])
        self._banner.show(self._call_to_act(task, closed))
        return self.writer.serve(self._purpose(task))

    def scrolled(self) -> Lines:
        return self.conversation

    def do_back(self) -> None:
        if self._editing:
            self.writer.discard()
            self._editing = None
            self.update()
        elif self.writer.composer.has_focus:
            self.screen.set_focus(self.window.sidebar.rows)
        else:
            self.set_class(self.has_class("toggled") and not self._details_cover(), "toggled")
            self.enter()

    def toggle_details(self) -> None:
        self.toggle_class("toggled")
        if self._details_cover():
            self.screen.set_focus(self.details)
        else:
            self.enter()

    def _details_cover(self) -> bool:
        """In a narrow window the details take the conversation's place."""
        return self.has_class("toggled") and self.screen.has_class("narrow")

    def _call_to_act(self, task: Task, closed: bool) -> list[Block]:
        key = self.window.keymap.label
        resume = f"{key('resume')} resume"
        if closed:
            said, action, hint = (
                Text("This task is closed. A message brings it back.", "dim"),
                "",
                "",
            )
        elif task.asks:
            said, action, hint = (
                Text(f"◆ {task.why}", "bold yellow"),
                "inbox",
                f"{key('inbox')} answer",
            )
        elif task.state in ("failed", "paused"):
            said, action, hint = line(state_words(task.state), " ", task.why), "resume", resume
        elif self.window.board.turns.get(task.id) == "interrupted":
            said, action, hint = Text("Interrupted. The queue is held.", "yellow"), "resume", resume
        else:
            return []
        return [fixed("banner", Spread(said, line((hint, on_click(action)), style="bold")))]

    def _purpose(self, task: Task) -> Purpose:
        if message := self._editing:
            save = partial(self._save, task, message)
            return Purpose(f"edit {message.id}", "Edit the queued message", save, text=message.text)
        stop = self.window.keymap.label("cancel")
        busy = (" · joins the queue" + f" · {stop} interrupts" * bool(stop)) * self.in_turn
        send, hint = partial(self.send, task), "Write here. / for commands, @ for profiles"
        return Purpose(f"task {task.id}", f"Message{busy}", send, task.folder, hint)

    async def send(self, task: Task, draft: Draft) -> None:
        far = bool(self.window.connection.computer)  # its hub has none of this machine's files
        files = [
            f"--{'attach' if far or path.lower().endswith(_PICTURES) else 'file'}={path}"
            for path in draft.files
        ]
        await self.window.tell(
            "send", *files, "--", task.id, draft.text, said="" if self.display else "Sent."
        )
        if self.shown and self.shown.id == task.id:
            self.conversation.follow_the_end()

    def _edit(self, message: Message) -> None:
        self._editing = message
        self.enter()

    async def _save(self, task: Task, message: Message, draft: Draft) -> None:
        """If the message went while it was being edited, the new words follow it."""
        if message.id in self.queue.messages:
            await self.window.tell(
                "queue", "update", "--", task.id, message.id, draft.text, said="Saved."
            )
        else:
            await self.send(task, draft)
            self.window.say("That message had already gone, so this went as a new one.")
        self._editing = None
        self.update()

    def _queue_changed(self, messages: tuple[Message, ...]) -> None:
        if not messages and self.queue.has_focus:
            self.screen.set_focus(self.writer.composer)
        self.queue.fill(messages)
