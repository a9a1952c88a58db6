"""The base class of the window's pages."""

from textual.widget import Widget

from zero_hub.window.widgets.base import InWindow
from zero_hub.window.widgets.block_list import BlockList


class BasePage(InWindow, Widget):
    with_sidebar = False

    def enter(self) -> None:
        """It has come into view: take the focus."""

    def leave(self) -> None:
        """It has gone out of view."""

    def update(self) -> None:
        """It is in view, and the board has changed."""

    def tick(self) -> None:
        """It is in view, and some seconds have passed."""
        self.update()

    def scrolled(self) -> BlockList:
        """What the paging keys move when the focus is in a box."""
        raise NotImplementedError

    def do_page_up(self) -> None:
        self.scrolled().do_page_up()

    def do_page_down(self) -> None:
        self.scrolled().do_page_down()
