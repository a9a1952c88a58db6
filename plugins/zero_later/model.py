"""Saved items, as they are stored and as `--json` gives them."""

from typing import Literal

import msgspec


class ItemAttachment(msgspec.Struct, frozen=True):
    name: str
    size: int
    path: str
    """Where the copy is. It is stored relative to the plugin's folder, so a home can move."""


class ItemContent(msgspec.Struct, frozen=True):
    """What one version of an item says."""

    note: str
    text: str = ""
    links: tuple[str, ...] = ()
    attachments: tuple[ItemAttachment, ...] = ()


class ItemAuthor(msgspec.Struct, frozen=True):
    task: str | None
    name: str
    """The task's label or the outside agent's name. Empty for the person."""


class LaterItem(msgspec.Struct, frozen=True, rename="camel"):
    id: str
    note: str
    state: Literal["open", "done"]
    suggested: bool
    task: str | None
    by: str
    created_at: float
    updated_at: float
    expires_at: float | None
    versions: int


class ItemVersion(msgspec.Struct, frozen=True):
    number: int
    at: float
    by: str
    content: ItemContent
