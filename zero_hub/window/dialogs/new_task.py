"""The form that starts a task: its prompt first, and under it how and where it is to run."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.content import Content

from zero_hub.window.dialogs.picker import Dialog
from zero_hub.window.drafts import MessageDraft
from zero_hub.window.keymap import typed
from zero_hub.window.model import SpawnChoices, SpawnDefaults
from zero_hub.window.render.primitives import line, on_click, path_end
from zero_hub.window.sanitize import sanitize
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed
from zero_hub.window.widgets.composer import Composer

_DRAFT = "new task"
_FRESH, _HERE, _USUAL = "new worktree", "this folder", "default"
_PROVIDERS_MODEL = "the provider's default"


@dataclass
class FormField:
    """One with `options` takes one of them. Any other takes text."""

    label: str
    value: str = ""
    options: tuple[str, ...] = ()
    hint: str = ""
    about: dict[str, str] = field(default_factory=dict)
    """What each option means."""

    def turn(self, by: int) -> None:
        if self.options:
            self.value = self.options[(self.options.index(self.value) + by) % len(self.options)]


def form_fields(offered: SpawnChoices) -> dict[str, FormField]:
    usual = offered.defaults
    places = (_FRESH, _HERE) if offered.checkout else (_HERE,)
    base = _base(usual) or "this folder's commit"
    start = "the fetched default branch" if base == "default" else base
    named = ", on a branch named after the task" if _base(usual) else ""
    cap = f"${usual.budget:g}" if isinstance(usual.budget, float) else "US dollars"
    profiles = {each.name: each.description for each in offered.profiles}
    levels = tuple(offered.permissions)
    return {
        "where": FormField(
            "Where",
            _HERE if usual.worktree == "main" else places[0],
            places,
            about={
                _FRESH: f"From {start}{named}.",
                _HERE: "The agent changes the files that you have here.",
            },
        ),
        "pr": FormField("Pull request", hint="a link or number, to take it over"),
        "provider": FormField("Provider", offered.providers[0], offered.providers),
        "profile": FormField("Profile", next(iter(profiles)), tuple(profiles), about=profiles),
        "model": FormField("Model", hint=_PROVIDERS_MODEL),
        "permissions": FormField(
            "Permissions",
            usual.permissions or _USUAL,
            levels if usual.permissions else (_USUAL, *levels),
            about={_USUAL: "The profile's, else auto."},
        ),
        "budget": FormField("Budget", hint=cap),
    }


def spawn_flags(fields: dict[str, FormField], offered: SpawnChoices) -> list[str]:
    given = {name: each.value.strip() for name, each in fields.items() if each.value.strip()}
    where = given.pop("where")
    usual = offered.defaults
    if usual.model and given["provider"] == offered.providers[0]:
        given.setdefault("model", usual.model)
    # The hub's own is left unsaid, so that a profile whose model names a provider gets that.
    if given["provider"] == offered.providers[0] and not usual.provider:
        del given["provider"]
    if given["permissions"] == _USUAL:
        del given["permissions"]
    flags = [f"--{name}={value}" for name, value in given.items()]
    if "pr" in given or not offered.checkout:
        return flags
    if where == _HERE:
        return [*flags, f"--worktree={offered.checkout}"]
    return [*flags, f"--base={base}" if (base := _base(usual)) else "--worktree=fresh"]


def _base(usual: SpawnDefaults) -> str | None:
    """None if the workspace wants worktrees from the folder's own commit."""
    return usual.base or (None if usual.worktree == "fresh" else "default")


class _FieldList(BlockList):
    def __init__(self) -> None:
        super().__init__("fields", "rows fit")
        self.fields: dict[str, FormField] = {}
        self.changed: Callable[[], object] = lambda: None
        self.moved = lambda key: self.changed()

    @property
    def current(self) -> FormField | None:
        return self.fields.get(self.cursor or "")

    def draw(self) -> None:
        self.show(
            [
                ListBlock(name, partial(_row, name, f.label, f.value, f.options, f.hint, here))
                for name, f in self.fields.items()
                for here in [self.has_keys and name == self.cursor]
            ]
        )

    async def take_key(self, event: events.Key) -> bool:
        chosen = self.current
        if chosen is None:
            return False
        if character := typed(event):
            self.take_paste(character)
        elif event.key in ("left", "right"):
            chosen.turn(1 if event.key == "right" else -1)
        elif event.key in ("backspace", "ctrl+u") and not chosen.options:
            chosen.value = chosen.value[:-1] if event.key == "backspace" else ""
        else:
            return False
        self.changed()
        return True

    def take_paste(self, text: str) -> None:
        """Letters pick no option, as a word meant for the prompt could then widen its rights."""
        if self.current and not self.current.options:
            self.current.value += sanitize(text.strip("\r\n"))
            self.changed()

    def do_pick(self, name: str, option: str) -> None:
        self.fields[name].value = option
        self.point(name)
        self.changed()


class NewTaskDialog(Dialog):
    """It stays open until `start` has succeeded, and its prompt is kept as a draft until then."""

    def __init__(self, folder: str, start: Callable[[list[str]], Awaitable[object]]) -> None:
        self.composer = Composer()
        self.composer.placeholder = Content("What is it to do?")
        self.composer.edited = self._keep
        self.form = _FieldList()
        self.form.changed = self._draw
        self._about = BlockList("about", "bar", focusable=False)
        parts = (self.composer, self.form, self._about)
        super().__init__(f"New task in {path_end(folder)}", *parts, classes="form")
        self._start = start
        self._offered: SpawnChoices | None = None
        self._starting = False

    def on_mount(self) -> None:
        key = self.window.keymap.label
        self.box.border_subtitle = Text(
            f"{key('send')} start · {key('next_pane')} next field · ← → choose · "
            f"{key('back')} cancel"
        )
        self.composer.start(self.window.drafts.get(_DRAFT).text)
        self.set_focus(self.composer)

    def offer(self, offered: SpawnChoices) -> None:
        self._offered, self.form.fields = offered, form_fields(offered)
        self._draw()

    def on_descendant_focus(self) -> None:
        if self.composer.has_keys:
            self.form.point(None)
        self._draw()

    def do_next_pane(self) -> None:
        self._step(1)

    def do_previous_pane(self) -> None:
        self._step(-1)

    def do_send(self) -> None:
        if self._offered and not self._starting:
            prompt = self.composer.text.strip()
            argv = spawn_flags(self.form.fields, self._offered) + (["--", prompt] if prompt else [])
            self._starting = True
            self._draw()
            self.window.work(self._try(argv, self.composer.text), keys_wait=True)

    async def _try(self, argv: list[str], prompt: str) -> None:
        try:
            await self._start(argv)
            if self.window.drafts.get(_DRAFT).text == prompt:
                self.window.keep_draft(_DRAFT, MessageDraft())
        finally:
            self._starting = False
            if self.is_open:
                self._draw()

    def _step(self, by: int) -> None:
        stops = [None, *self.form.fields]
        stop = stops[(stops.index(self.form.cursor) + by) % len(stops)]
        self.form.point(stop)
        self.set_focus(self.form if stop else self.composer)
        self._draw()

    def _keep(self) -> None:
        self.window.keep_draft(_DRAFT, MessageDraft(self.composer.text))

    def _draw(self) -> None:
        fields = self.form.fields
        if self._offered and (model := self._offered.defaults.model):
            kept = fields["provider"].value == self._offered.providers[0]
            fields["model"].hint = model if kept else _PROVIDERS_MODEL
        self.form.draw()
        chosen = self.form.current or fields.get("where")
        about = chosen.about.get(chosen.value, "") if chosen else ""
        if chosen and chosen in (fields["where"], fields["pr"]) and fields["pr"].value:
            about = "It works in a worktree on the pull request's branch."
        said = ("Starting… What you type now is kept for it.", "") if self._starting else None
        self._about.show([fixed("about", line(said or (about, "dim")))])


def _row(
    name: str, label: str, value: str, options: tuple[str, ...], hint: str, here: bool
) -> RenderableType:
    row = line((f"{label:<13}", "dim"))
    if not options:
        shown = value if len(value) < 56 else f"…{value[-54:]}"
        cursor = (" ", "reverse") if here else ""
        return row.append(line(" ", shown, cursor, ("" if value else hint, "dim")))
    first = 0
    while sum(len(each) + 2 for each in options[first : options.index(value) + 1]) > 54:
        first += 1  # so that the chosen one is in view
    for option in options[first:]:
        style = "reverse blue" if option == value else ""
        row.append(Text.assemble((f" {option} ", on_click("pick", name, option)), style=style))
    return row
