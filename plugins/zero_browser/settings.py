"""The `browser` settings."""

from zero_hub.api import Settings


class BrowserSettings(Settings, frozen=True):
    command: tuple[str, ...] = ("npx", "--yes", "@playwright/mcp@0.0.88")
    own_chrome: bool = False
    executable: str = ""
    headless: bool = True
    flags: tuple[str, ...] = ()
    idle_minutes: float = 15
