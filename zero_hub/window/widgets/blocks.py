"""The items of a `BlockList`."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.window.render.primitives import heading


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


def section(name: str, *, gap: bool = True) -> ListBlock:
    """A heading among the rows of a list."""
    return fixed(f" {name}", Group(*([Text()] if gap else []), heading(name)))


def _itself(picture: RenderableType) -> RenderableType:
    return picture
