"""What each `zero pad` command does."""

from functools import partial
from itertools import islice

import msgspec

from zero_hub.api import (
    Caller,
    Context,
    InvalidInput,
    NotFound,
    Result,
    columns,
    format_duration,
    one_line,
)
from zero_pad import names
from zero_pad.repository import REVISIONS, Pad, PadRepository, split_lines

PAD_BYTES = 1 << 20
SEARCH_WORDS = 20
_PADS_SHOWN = 30
_LINES_SHOWN = 5


class LineMatch(msgspec.Struct, frozen=True):
    line: int
    text: str


class PadHandlers:
    def __init__(self, caller: Caller, ctx: Context) -> None:
        self._caller = caller
        self._now = ctx.now
        self._keep = partial(ctx.keep, caller)
        self._pads = PadRepository(ctx)

    def list(self, folder: str, *, archived: bool) -> Result:
        pads = [p for p in self._pads.in_folder(names.clean(folder)) if p.archived == archived]
        table = [("NAME", "LINES", "REVISION", "CHANGED", "BY")]
        for pad in pads:
            ago, by = format_duration(self._now() - pad.updated_at), pad.by or "the person"
            table += [(pad.name, str(pad.lines), str(pad.revision), f"{ago} ago", one_line(by, 40))]
        return Result({"pads": pads}, columns(table) if pads else "There are no scratchpads here.")

    def read(self, name: str, start: int, count: int | None, revision: int | None) -> Result:
        pad = self._find(name)
        oldest = max(pad.revision - REVISIONS + 1, 1)
        if revision is not None and not oldest <= revision <= pad.revision:
            raise NotFound(
                f"{pad.name} has no revision {revision}.", f"It has {oldest} to {pad.revision}."
            )
        lines = split_lines(self._pads.text(pad, revision))
        if start > max(len(lines), 1):
            raise InvalidInput(f"{pad.name} ends at line {len(lines)}.", "Give an earlier --from.")
        text = "".join(lines[start - 1 :][:count])
        shown = {"revision": revision or pad.revision, "lines": len(lines), "text": text}
        return Result(msgspec.to_builtins(pad) | shown, text)

    async def write(
        self, name: str, text: str | None, file: str | None, expected: int | None, *, append: bool
    ) -> Result:
        name = names.required(name)
        if file is not None and text is None:
            text = await self._caller.read_text(file, PAD_BYTES)
        elif file is not None or text is None or text == "-":  # which would drop what is piped in
            raise InvalidInput("Give either the text or --file.", "`--file -` is standard input.")
        pad = self._pads.get(name)
        present = pad.revision if pad else 0
        if expected not in (None, present):
            raise InvalidInput(
                f"{name} is at revision {present}, not {expected}.",
                "Read it again, then write.",
                code="conflict",
                details={"revision": present},
            )
        if append and pad and (before := self._pads.text(pad)):
            text = before.removesuffix("\n") + "\n" + text
        return self._store(name, text)

    def edit(self, name: str, old: str, new: str) -> Result:
        pad = self._find(name)
        text, old = self._pads.text(pad), old.replace("\r\n", "\n")
        first = text.find(old)
        if first < 0:
            raise NotFound(f"{pad.name} does not have that text.", "Read it, and copy it exactly.")
        if first != text.rfind(old):
            raise InvalidInput(
                f"{pad.name} has that text more than once.", "Give more of what is around it."
            )
        return self._store(pad.name, text.replace(old, new))

    def search(self, typed: str, *, archived: bool) -> Result:
        words = names.fold(typed).split()
        if not 0 < len(words) <= SEARCH_WORDS:
            raise InvalidInput(f"A search takes 1 to {SEARCH_WORDS} words.")
        pads = self._pads.search(words, archived=archived)
        found, lines = [], []
        for pad in pads[:_PADS_SHOWN]:
            matching = (
                LineMatch(number, one_line(line))
                for number, line in enumerate(split_lines(self._pads.text(pad)), 1)
                if any(map(names.fold(line).__contains__, words))
            )
            matches = tuple(islice(matching, _LINES_SHOWN))
            found.append(msgspec.to_builtins(pad) | {"matches": matches})
            lines += [pad.name, *(f"  {match.line}: {match.text}" for match in matches)]
        if more := len(pads) - len(found):
            lines.append(f"{more} more have these words. Add a word to narrow the search.")
        text = "\n".join(lines) or "No scratchpad has those words."
        return Result({"pads": found, "more": more}, text)

    def move(self, name: str, to: str) -> Result:
        source = names.required(name)
        pads = self._pads.in_folder(source) or [self._find(source)]
        moves = {pad.name: names.moved(pad.name, source, to) for pad in pads}
        for new in moves.values():
            if (taken := self._pads.get(new)) and taken.name not in moves:
                raise InvalidInput(
                    f"There is already {'an archived' if taken.archived else 'a'} scratchpad "
                    f"named {taken.name}.",
                    "Pick another name, or move that one first.",
                )
        self._pads.rename(moves)
        return Result(
            {"moved": [{"from": old, "to": new} for old, new in moves.items()]},
            "\n".join(f"Moved {old} to {new}." for old, new in moves.items()),
        )

    def archive(self, name: str, *, archived: bool) -> Result:
        pad = self._find(name)
        self._pads.archive(pad, archived=archived)
        return Result(self._find(name), f"{'Archived' if archived else 'Brought back'} {pad.name}.")

    def delete(self, name: str) -> Result:
        pad = self._find(name)
        self._pads.delete(pad)
        return Result({"name": pad.name, "deleted": True}, f"Deleted {pad.name}.")

    def _store(self, name: str, text: str) -> Result:
        text = text.replace("\r\n", "\n")  # as `read` prints it, so that `edit` finds a copy
        if "\0" in text:
            raise InvalidInput("A scratchpad holds UTF-8 text, and that is something else.")
        if len(text.encode()) > PAD_BYTES:
            raise InvalidInput(f"A scratchpad holds {PAD_BYTES:,} bytes at most.", "Start another.")
        with self._pads.write_revision(name, text, self._caller.name) as pad:
            return self._keep(Result(pad, f"{pad.name} is at revision {pad.revision}."))

    def _find(self, name: str) -> Pad:
        if pad := self._pads.get(names.required(name)):
            return pad
        if self._pads.in_folder(folder := names.clean(name)):
            raise InvalidInput(
                f"{folder} is a folder.", "Name a scratchpad in it: `zero pad list`."
            )
        raise NotFound(
            f"There is no scratchpad {one_line(name, 60)!r}.", "`zero pad list` shows them."
        )
