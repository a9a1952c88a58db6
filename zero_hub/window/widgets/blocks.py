"""The items of a `BlockList`."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from rich.console import RenderableType


@dataclass(frozen=True, slots=True)
class ListBlock:
    """It is drawn again only when the function or arguments of `draw` change."""

    key: str
    draw: partial[Any]
    selectable: bool = True

    @property
    def recipe(self) -> object:
        return self.key, self.draw.func, self.draw.args


def fixed(key: str, picture: RenderableType) -> ListBlock:
    """A block that cannot be selected."""
    return ListBlock(key, partial(_itself, picture), selectable=False)


def _itself(picture: RenderableType) -> RenderableType:
    return picture
