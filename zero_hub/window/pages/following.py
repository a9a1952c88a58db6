"""The Following page: what each task follows, how that stands, and any trouble reading it."""

from functools import partial

from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.board.row_text import short_duration
from zero_hub.window.board import outside_name
from zero_hub.window.dialogs.prompts import confirm
from zero_hub.window.model import FollowData
from zero_hub.window.pages.recent_events import EventListPage
from zero_hub.window.render import empty_states
from zero_hub.window.render.primitives import SplitRow, facts, line
from zero_hub.window.render.tasks import health, pull_details, pull_summary
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.blocks import ListBlock, fixed


class FollowingPage(EventListPage):
    def __init__(self) -> None:
        super().__init__("Following")

    def hints(self) -> Hints:
        return [*super().hints(), ("go_to_task", "open task"), ("remove", "unfollow")]

    def listed(self) -> list[ListBlock]:
        board = self.window.board
        ailing_first = sorted(
            board.follows.items(), key=lambda f: not (f[1].trouble or f[1].stopped)
        )
        return [
            ListBlock(key, partial(_row, each, board.name(each.task))) for key, each in ailing_first
        ]

    def detail(self, key: str) -> list[ListBlock]:
        board = self.window.board
        follow, now = board.follows[key], board.now()
        only = [*(["what names its other follows"] if follow.mine else []), *follow.about]
        about = facts(
            ("Topic", follow.topic),
            ("Task", board.name(follow.task)),
            ("Stands", pull_details(follow.pull) if follow.pull else None),
            ("Health", health(follow)),
            ("", Text(follow.trouble, "red")),
            ("", "The breaker stopped it. Its card is in the inbox." if follow.stopped else ""),
            (
                "Read",
                f"{short_duration(now - follow.last_read)} ago" if follow.last_read else "not yet",
            ),
            ("Next", f"in {short_duration(follow.next_read - now)}" if follow.next_read else ""),
            ("Only", ", ".join(only)),
            ("Status", follow.detail),
        )
        own = [e for e in self.recent_events if (e.task, e.topic) == (follow.task, follow.topic)]
        return [fixed("about", about), *self.events(own)]

    def nothing(self) -> RenderableType:
        return empty_states.advice(
            "Nothing is followed.",
            "A task that follows a pull request, an issue or a thread is woken when it changes. "
            "Tell an agent to follow one, or:",
            ("zero follow URL --session TASK", "Have a task follow it"),
            ('zero spawn "…" --follow URL', "Start a task that follows it"),
        )

    def do_go_to_task(self) -> None:
        if self.chosen:
            self.window.show_task(self.window.board.follows[self.chosen].task)

    def do_remove(self) -> None:
        if self.chosen:
            follow = self.window.board.follows[self.chosen]
            agent = outside_name(follow.task)
            whose = f"--session={follow.task}" if agent == follow.task else f"--agent={agent}"
            argv = ("unfollow", whose, "--", follow.topic)
            confirm(
                self.window, "Unfollow?", follow.topic, partial(self.act, *argv, said="Unfollowed.")
            )


def _row(follow: FollowData, task: str) -> RenderableType:
    return Group(
        SplitRow(Text(follow.topic), health(follow)),
        SplitRow(line((f"  {task}", "dim")), pull_summary(follow)),
    )
