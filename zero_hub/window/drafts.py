"""Unsent messages. Each has its own file, so that two windows do not overwrite each other's."""

import contextlib
import hashlib
from pathlib import Path

import msgspec

from zero_hub.files import replace_file


class LineComment(msgspec.Struct, frozen=True):
    path: str
    where: str
    """The path and range, as the agent is told them."""
    hunk: str
    last_line: str
    number: int
    """That of `last_line` in the new file. The two find the comment's place in a later diff."""
    text: str = ""
    id: str = ""


class MessageDraft(msgspec.Struct, frozen=True):
    text: str = ""
    files: tuple[str, ...] = ()
    comments: tuple[LineComment, ...] = ()


class DraftStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unsaved: dict[str, MessageDraft] = {}

    def get(self, key: str) -> MessageDraft:
        if key in self._unsaved:
            return self._unsaved[key]
        try:
            return msgspec.json.decode(self._path(key).read_bytes(), type=MessageDraft)
        except (OSError, msgspec.DecodeError):
            return MessageDraft()

    def put(self, key: str, draft: MessageDraft) -> None:
        self._unsaved[key] = draft

    def save(self) -> None:
        """What cannot be written stays in memory, and is tried again the next time."""
        for key, draft in list(self._unsaved.items()):
            with contextlib.suppress(OSError):
                if draft == MessageDraft():
                    self._path(key).unlink(missing_ok=True)
                else:
                    self._folder.mkdir(0o700, parents=True, exist_ok=True)
                    replace_file(self._path(key), msgspec.json.encode(draft))
                del self._unsaved[key]

    def _path(self, key: str) -> Path:
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"
