"""What each `zero later` command does, with the limits and the rules for suggestions."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePath

import msgspec
from msgspec.structs import replace

from zero_hub.api import (
    Caller,
    Context,
    InvalidInput,
    NotAllowed,
    NotFound,
    Result,
    one_line,
    plain,
)
from zero_later import render
from zero_later.model import ItemAuthor, ItemContent, LaterItem
from zero_later.repository import ItemRepository

OPEN_SUGGESTIONS = 3
SUGGESTION_SECONDS = 7 * 86400
NOTE_CHARACTERS = 200
SEARCH_CHARACTERS = 1000
LINK_CHARACTERS = 2000
LINKS = 50
ATTACHMENTS = 20
ATTACHMENT_BYTES = 25 << 20
CALL_BYTES = 50 << 20
"""One call's attachments are all held in the hub's memory until they are saved."""
Many = Sequence[str]
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S+")


class LaterHandlers:
    def __init__(self, caller: Caller, ctx: Context) -> None:
        self._caller = caller
        self._now = ctx.now
        self._keep = partial(ctx.keep, caller)
        self.items = ItemRepository(ctx)
        self._author = ItemAuthor(caller.inside.id if caller.inside else None, caller.name)

    async def save(
        self, note: str, file: str | None, links: Many, attach: Many, *, asked: bool
    ) -> Result:
        headline, checked = _headline(note), _links(links)
        text, files = await self._read(file, attach)
        asked = asked or not self._author.name  # the person needs nobody to ask them
        if not asked:
            self._check_suggestion_limit(self._author)
        expires = None if asked else self._now() + SUGGESTION_SECONDS
        with self.items.transaction():
            content = ItemContent(headline, text or "", checked)
            item = self.items.add(content, files, self._author, expires)
            how = "" if asked else " as a suggestion. It goes in a week unless the person keeps it"
            return self._keep(Result(item, f"Saved {item.id}{how}."))

    def list(self, words: str, *, everything: bool) -> Result:
        if len(words) > SEARCH_CHARACTERS:
            raise InvalidInput(f"A search has {SEARCH_CHARACTERS:,} characters at most.")
        words = plain(words).strip()
        items = self.items.search(words) if words else self.items.newest(include_done=everything)
        nothing = "No item has those words." if words else "Nothing is saved for later."
        return Result({"items": items}, lambda: render.item_list(items, self._now()) or nothing)

    def view(self, key: str, number: int | None) -> Result:
        item = self.items.find(key)
        if number is not None and not 1 <= number <= item.versions:
            raise NotFound(
                f"{item.id} has no version {number}.", f"Its versions are 1 to {item.versions}."
            )
        version = self.items.version(item, number or item.versions)
        attachments = tuple(
            replace(each, path=str(self.items.folder / each.path))
            for each in version.content.attachments
        )
        content = replace(version.content, attachments=attachments)
        return Result(
            msgspec.to_builtins(item) | msgspec.to_builtins(content) | {"version": version.number},
            render.item_details(item, replace(version, content=content), self._now()),
        )

    async def edit(
        self, key: str, note: str | None, file: str | None, links: Many, attach: Many, remove: Many
    ) -> Result:
        if note is None and file is None and not (links or attach or remove):
            raise InvalidInput(
                "Say what to change.", "Give --note, --file, --link, --attach or --remove."
            )
        self.items.find(key)
        text, files = await self._read(file, attach)
        # Read it again, as another edit may have come while the files were read.
        item = self.items.find(key)
        old = self.items.version(item, item.versions).content
        if unknown := set(remove) - {*old.links, *(each.name for each in old.attachments)}:
            raise NotFound(
                f"{item.id} has no link or attachment {one_line(min(unknown), 100)!r}.",
                f"See `zero later view {item.id}`.",
            )
        content = ItemContent(
            old.note if note is None else _headline(note),
            old.text if text is None else text,
            _links([*(link for link in old.links if link not in remove), *links]),
            tuple(each for each in old.attachments if each.name not in remove),
        )
        names = {*files, *(a.name for a in content.attachments)}
        _check_limit(len(names), ATTACHMENTS, "attachments")
        with self.items.transaction():
            new = self.items.revise(item, content, files, self._author)
            outcome = "is unchanged" if new == item else f"is now at version {new.versions}"
            return self._keep(Result(new, f"{item.id} {outcome}."))

    def mark(self, key: str, *, done: bool) -> Result:
        item = self.items.find(key)
        if item.suggested and item.state == "done" and not done:
            self._check_suggestion_limit(ItemAuthor(item.task, item.by))
        item = self.items.set_state(item, done=done, expires=item.expires_at)
        return Result(item, f"{item.id} is {item.state}.")

    def keep(self, key: str) -> Result:
        item = self.items.find(key)
        item = self.items.set_state(item, done=item.state == "done", expires=None)
        return Result(item, f"Kept {item.id}.")

    async def delete(self, key: str) -> Result:
        item = self.items.find(key)
        if self._caller.inside and (refusal := await self._delete_refusal(item)):
            raise NotAllowed(
                f"{item.id} {refusal}.",
                f"Mark it with `zero later done {item.id}`, or leave it to your person.",
            )
        self.items.delete(item)
        return Result({"id": item.id, "deleted": True}, f"Deleted {item.id}.")

    async def _delete_refusal(self, item: LaterItem) -> str:
        """Why a task may not delete an item. Empty if it may."""
        with suppress(NotAllowed, NotFound):
            if item.task and await self._caller.task(item.task):
                return "has the person's own edits" if self.items.edited_by_person(item) else ""
        return "was saved by neither this task nor a worker of it"

    def _check_suggestion_limit(self, author: ItemAuthor) -> None:
        suggestions = self.items.open_suggestions(author) if author.name else []
        if len(suggestions) >= OPEN_SUGGESTIONS:
            raise InvalidInput(
                f"A task has at most {OPEN_SUGGESTIONS} open suggestions, and {author.name} has "
                f"{', '.join(item.id for item in suggestions)}.",
                "Add to one with `zero later edit`, or delete one. If the person asked for this "
                "to be saved, add --asked.",
                code="too_many_suggestions",
            )

    async def _read(self, file: str | None, attach: Many) -> tuple[str | None, dict[str, bytes]]:
        """The write-up, and the attachments by name."""
        if file == "-" and "-" in attach:
            raise InvalidInput("Standard input cannot be both --file and --attach.", "Name a file.")
        text = None if file is None else await self._caller.read_text(file)
        if text and "\0" in text:
            raise InvalidInput("The write-up is not UTF-8 text.", "Convert it, or use --attach.")
        return text, await self._files(attach)

    async def _files(self, paths: Many) -> dict[str, bytes]:
        _check_limit(len(set(paths)), ATTACHMENTS, "attachments")
        files: dict[str, bytes] = {}
        for path in dict.fromkeys(paths):
            name = _attachment_name(path)
            if name in files:
                raise InvalidInput(f"Two attachments are named {name!r}.", "Rename one.")
            files[name] = await self._caller.read(path, ATTACHMENT_BYTES)
            if sum(map(len, files.values())) > CALL_BYTES:
                raise InvalidInput(
                    f"One call attaches {CALL_BYTES >> 20} MiB at most.",
                    "Give fewer files, then add the rest with `zero later edit --attach`.",
                )
        return files


def _attachment_name(path: str) -> str:
    name = "stdin" if path == "-" else one_line(PurePath(path).name, 255)
    return name if name.strip(".") else "file"


def _headline(note: str) -> str:
    headline = one_line(note, NOTE_CHARACTERS + 2)
    if not headline:
        raise InvalidInput("The note is empty.", "Give a short headline.")
    if len(headline) > NOTE_CHARACTERS:
        raise InvalidInput(
            f"A note is a headline of {NOTE_CHARACTERS} characters at most.",
            "Shorten it, and give the rest with --file.",
        )
    return headline


def _links(typed: Many) -> tuple[str, ...]:
    links = tuple(dict.fromkeys(link.strip() for link in typed))
    _check_limit(len(links), LINKS, "links")
    for link in links:
        if len(link) > LINK_CHARACTERS or not link.isprintable() or not _URL.fullmatch(link):
            raise InvalidInput(
                f"{one_line(link, 60)!r} is not a link.",
                f"Give a whole URL of at most {LINK_CHARACTERS:,} characters, like https://…",
            )
    return links


def _check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InvalidInput(f"An item has {limit} {what} at most.", "Give fewer.")
