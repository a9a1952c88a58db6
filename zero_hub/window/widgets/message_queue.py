"""The list of messages that are queued for a task's next turn."""

from collections.abc import Callable
from functools import partial

from zero_hub.window.model import MessageData
from zero_hub.window.render.transcript import message_line
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock


class QueueList(BlockList):
    def __init__(self) -> None:
        super().__init__("queue", "rows fit pane")
        self.display = False
        self.task_id = ""
        self.messages: dict[str, MessageData] = {}
        self.edit: Callable[[MessageData], object] = lambda message: None

    def hints(self) -> Hints:
        return [("edit", "edit"), ("remove", "delete"), ("move_up", "move")]

    def fill(self, messages: tuple[MessageData, ...]) -> None:
        if messages == tuple(self.messages.values()):
            return
        self.messages = {message.id: message for message in messages}
        self.border_title = f"Queue · {len(messages)}"
        self.display = bool(messages)
        self.show([ListBlock(each.id, partial(message_line, each)) for each in messages])
        if not self.holds(self.cursor):
            self.point(next(iter(self.messages), None))

    def do_edit(self) -> None:
        message = self.messages.get(self.cursor or "")
        if message and message.kind == "person":
            self.edit(message)
        elif message:
            self.window.say("Only your own messages can be edited. This can be moved or deleted.")

    def do_open(self) -> None:
        self.do_edit()

    def do_remove(self) -> None:
        from zero_hub.window.dialogs.prompts import confirm

        if message := self.messages.get(self.cursor or ""):
            argv = ("queue", "delete", self.task_id, message.id)
            confirm(
                self.window,
                "Delete this from the queue?",
                message_line(message).plain,
                lambda: self.window.work(self.window.run_command(*argv, said="Deleted.")),
            )

    def do_move_up(self) -> None:
        self._reorder(-1)

    def do_move_down(self) -> None:
        self._reorder(1)

    def _reorder(self, by: int) -> None:
        order = [*self.messages]
        if self.cursor in order and 0 <= (place := order.index(self.cursor) + by) < len(order):
            order.insert(place, order.pop(place - by))
            self.fill(tuple(self.messages[key] for key in order))
            self.point(self.cursor)
            self.window.work(self._send_order(self.task_id, order))

    async def _send_order(self, task: str, order: list[str]) -> None:
        async with self.window.sending:  # or an earlier move could reach the hub last
            await self.window.run_command("queue", "reorder", task, *order)
