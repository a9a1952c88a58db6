"""The Changes pane of one task: its commits and files beside the diff."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable
from functools import partial

import msgspec
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from zero_hub.window.changes import programs, render
from zero_hub.window.changes.comments import comment_on, message
from zero_hub.window.changes.diff_list import DiffList
from zero_hub.window.changes.model import DiffData
from zero_hub.window.connection import HubError
from zero_hub.window.dialogs.prompts import confirm
from zero_hub.window.drafts import LineComment, MessageDraft
from zero_hub.window.model import TaskData
from zero_hub.window.pages.base import BasePage
from zero_hub.window.render.primitives import line, path_end
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock
from zero_hub.window.widgets.message_box import MessageBox, MessageTarget

_ALL, _TURN = "all", "turn"
_SCOPES = {_ALL: "All changes", _TURN: "Last turn"}
_UNREAD = DiffData()


class CommentBox(MessageBox):
    def hints(self) -> Hints:
        return [(action, "keep" if action == "send" else said) for action, said in super().hints()]


class ChangesPage(BasePage):
    def __init__(self, shown_task: Callable[[], TaskData | None]) -> None:
        super().__init__()
        self._shown_task = shown_task
        self.scopes = BlockList("scopes", "pane rows")
        self.scopes.border_title = "Commits"
        self.scopes.moved = lambda key: self.do_reload()
        self.files = BlockList("files", "pane rows")
        self.diff = DiffList()
        self.files.moved = self.diff.put_at_top
        self.diff.moved = self._cursor_moved
        self.box = CommentBox()
        self.box.display = False
        self.data = _UNREAD
        self._about = TaskData("", "")
        self._loaded: object = None
        """What the diff was last filled from."""
        self._view = ("", "")
        self._loading = self._stale = False

    def compose(self) -> ComposeResult:
        yield Container(self.scopes, self.files, id="overview")
        yield Container(self.diff, self.box, id="review")

    def hints(self) -> Hints:
        if self.box.composer.has_keys:
            return [("back", "close")]
        hints = [("open", "comment" if self.diff.has_keys else "open"), ("select_lines", "range")]
        if self.diff.has_keys and self.diff.comment:
            hints = [("open", "edit"), ("remove", "delete")]
        if count := len(self.comments):
            hints.insert(0, ("send_comments", f"send {count}"))
        hints += [("next_file", "next file"), ("back", "back"), ("edit", "editor")]
        return [*hints, ("open_shell", "shell"), ("open_pull", "pull request")]

    @property
    def comments(self) -> tuple[LineComment, ...]:
        return self.window.drafts.get(self._drafts_key).comments

    @property
    def _drafts_key(self) -> str:
        return f"{self.window.connection.computer} comments {self._about.id}"

    @property
    def _scope(self) -> str:
        return self.scopes.cursor or _ALL

    def enter(self) -> None:
        task = self._shown_task()
        if task and task.id != self._about.id:
            self._about, self.box.display = task, False
            self.scopes.point(_ALL)
            self._show(_UNREAD, [Text("Reading the changes…", "dim")])
        self.screen.set_focus(self.box.composer if self.box.display else self.diff)
        self.do_reload()

    def update(self) -> None:
        """The diff is read again when the task's state changes, as it does at a turn's end."""
        before = self._about
        self._about = self.window.board.tasks.get(before.id, before)
        if self._about.state != before.state and not self.diff.range_start:
            self.do_reload()

    def scrolled(self) -> BlockList:
        return self.diff

    def do_reload(self) -> None:
        self._stale = True
        if not self._loading:
            self._loading = True
            self.window.work(self._load())

    def do_back(self) -> None:
        if self.box.composer.has_keys:
            self._close_box()
        elif self.diff.range_start:
            self.diff.mark(None)
        else:
            self.window.show_task(self._about.id)

    def do_select_lines(self) -> None:
        self.screen.set_focus(self.diff)
        self.diff.do_select_lines()

    def do_next_file(self) -> None:
        self.files.step(1)

    def do_previous_file(self) -> None:
        self.files.step(-1)

    def do_open(self) -> None:
        comment, lines = self.diff.comment, self.diff.chosen()
        if not self.diff.has_keys:
            self.screen.set_focus(self.diff)
        elif comment and not self.diff.range_start:
            self._write(comment)
        elif lines:
            self._write(comment_on(lines, "" if self._scope in _SCOPES else self._scope))
        else:
            self.window.say("Move to a line to comment on it.")

    def do_remove(self) -> None:
        if comment := self.diff.comment:
            drop = partial(self._change, self._drafts_key, [comment])
            confirm(self.window, "Delete this comment?", comment.text, drop)

    def do_yank(self) -> None:
        if lines := self.diff.chosen():
            self.window.copy("\n".join(each.text[1:] for each in lines))

    def do_send_comments(self) -> None:
        if not self.comments:
            self.window.say(f"No comments yet. {self.window.keymap.label('open')} writes one.")
        else:
            self._unless_typing("send_comments", lambda: self.window.work(self._send()))

    def do_open_pull(self) -> None:
        if url := self.data.pull:
            self._unless_typing("open_pull", partial(self.window.do_open_link, url))
        else:
            self.window.say("This task has no pull request.")

    def do_open_shell(self) -> None:
        self._lend("open_shell", partial(programs.open_shell, self.window, self._about.folder))

    def do_edit(self) -> None:
        at, root = self.diff.line or self.diff.comment, self.data.root or self._about.folder
        number = 1 if at is None else at.number if isinstance(at, LineComment) else at.new
        self._lend("edit", partial(programs.open_editor, self.window, root, self.diff.path, number))

    def _lend(self, action: str, program: Callable[[], None]) -> None:
        def run() -> None:
            program()
            self.do_reload()

        self._unless_typing(action, run)

    def _unless_typing(self, action: str, fire: Callable[[], object]) -> None:
        self.window.keyboard.fire_unless_typing(self.window.keymap.label(action), fire)

    async def _load(self) -> None:
        """One read at a time, however fast the person runs through the commits."""
        try:
            while self._stale:
                self._stale, task, scope = False, self._about.id, self._scope
                options = {_ALL: [], _TURN: ["--turn"]}.get(scope, [f"--commit={scope}"])
                try:
                    found = await self.window.connection.call("diff", *options, "--", task)
                    data = msgspec.convert(found, DiffData)
                    notices = [Text(each, "yellow") for each in data.warnings]
                    notices += [] if data.files else [Text("No changes.", "dim")]
                except HubError as error:
                    data = DiffData(self.data.root, self.data.pull, commits=self.data.commits)
                    notices = [Text(str(error), "red")]
                if (task, scope) == (self._about.id, self._scope):
                    self._show(data, notices)
        finally:
            self._loading = False

    def _show(self, data: DiffData, notices: list[Text]) -> None:
        view = self._about.id, self._scope
        loaded = view, self.app.theme, data, notices
        if loaded != self._loaded:
            if view != self._view:
                self.diff.show([], afresh=True)
            self.data, self._loaded, self._view = data, loaded, view
            self.diff.fill(data.files, notices)
        rows = [ListBlock(key, partial(line, words)) for key, words in _SCOPES.items()]
        rows += [
            ListBlock(each.id, partial(line, (each.id[:7], "yellow"), f" {each.subject}"))
            for each in data.commits
        ]
        self.scopes.show(rows)
        self.scopes.refresh(layout=True)  # its height follows its rows
        scope = _SCOPES.get(self._scope, self._scope[:7])
        self.diff.border_title = line(f"{self._about.label} · {scope}")
        self.files.border_title = f"Files {len(data.files):,}"
        self.files.border_subtitle = f"+{data.additions:,} −{data.deletions:,}"
        self._show_comments()

    def _show_comments(self) -> None:
        comments = self.comments
        counts = Counter(comment.path for comment in comments)
        self.files.show(
            [
                ListBlock(f.path, partial(render.file_row, f, counts[f.path]))
                for f in self.data.files
            ]
        )
        self.diff.place(() if self.data is _UNREAD else comments)
        self._cursor_moved("")

    def _cursor_moved(self, key: str) -> None:
        if self.files.holds(self.diff.path):
            self.files.point(self.diff.path)
        if self.diff.range_start:
            self.diff.refill()
        self.diff.border_subtitle = line(path_end(self.diff.path)) if self.diff.path else None
        self.window.redraw_bars()

    def _write(self, comment: LineComment) -> None:
        key = self._drafts_key

        async def save(draft: MessageDraft) -> None:
            name = comment.id or os.urandom(6).hex()
            written = msgspec.structs.replace(comment, id=name, text=draft.text.strip())
            self._close_box()
            self._change(key, [c for c in self.comments if c.id == name], written)

        self.box.display = True
        self.box.set_target(
            MessageTarget(
                f"comment {self._about.id} {comment.id or comment.where}",
                f"Comment on {path_end(comment.where)}",
                save,
                hint=f"Kept as a draft until {self.window.keymap.label('send_comments')} sends all",
                text=comment.text,
                once=True,
            )
        )
        self.box.reload_draft()
        self.screen.set_focus(self.box.composer)
        self.call_after_refresh(lambda: self.diff.point(self.diff.cursor))

    def _close_box(self) -> None:
        self.screen.set_focus(self.diff)
        self.box.display = False
        self.diff.mark(None)

    def _change(self, key: str, gone: list[LineComment], *added: LineComment) -> None:
        """It is saved at once, since another window may have the same task open."""
        drafts = self.window.drafts
        kept = [comment for comment in drafts.get(key).comments if comment not in gone]
        drafts.put(key, MessageDraft(comments=(*kept, *added)))
        drafts.save()
        self._show_comments()

    async def _send(self) -> None:
        """The drafts go only once the hub has the message, and a repeat is not delivered twice."""
        key, task, comments = self._drafts_key, self._about.id, list(self.comments)
        if not comments:
            return
        receipt = hashlib.sha256(msgspec.json.encode(comments)).hexdigest()
        async with self.window.sending:
            await self.window.run_command(
                *("send", f"--idempotency-key=comments-{receipt}", "--", task, message(comments)),
                said="Sent the comments.",
            )
            self._change(key, comments)
