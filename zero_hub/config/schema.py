"""The hub's own settings. Plugins add a section each."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta

from zero_hub.api import Settings
from zero_hub.config import key_bindings

Minutes = Annotated[float, Meta(gt=0, le=5_000_000)]
Dollars = Annotated[float, Meta(gt=0, le=1_000_000_000)]


class ProviderSettings(Settings, frozen=True):
    type: str | None = None
    command: tuple[str, ...] | str | None = None
    env: dict[str, str | int | bool] = {}
    model: str | None = None
    effort: str | None = None


class WakeSettings(Settings, frozen=True):
    settle_seconds: Annotated[float, Meta(ge=0, le=3600)] = 2
    max_rounds: Annotated[int, Meta(ge=1)] = 20


class AskSettings(Settings, frozen=True):
    expiry_minutes: Minutes = 60


class TaskSettings(Settings, frozen=True):
    archive_done_minutes: Minutes | Literal["never"] = 60
    max_running: Annotated[int, Meta(ge=1)] = 16
    idle_minutes: Minutes = 10
    continue_turns: Annotated[int, Meta(ge=0)] = 5
    resume_after_limit: bool = True
    keep_awake: bool = True
    auto_title: bool = False


class BudgetSettings(Settings, frozen=True):
    task: Dollars | None = None
    day: Dollars | None = None
    reserve_percent: Annotated[float, Meta(ge=0, lt=100)] = 10


class HubSettings(Settings, frozen=True):
    idle_minutes: Minutes = 15
    keep_days: Annotated[float, Meta(ge=1)] = 14


class PhoneSettings(Settings, frozen=True):
    quiet_hours: str | None = None
    summary_at: str | None = None

    def __post_init__(self) -> None:
        time = r" *([01]?[0-9]|2[0-3]):[0-5][0-9] *"
        if self.quiet_hours is not None and not re.fullmatch(f"{time}-{time}", self.quiet_hours):
            raise ValueError("`quiet_hours` must be two times of day, like 22:00-07:00")
        if self.summary_at is not None and not re.fullmatch(time, self.summary_at):
            raise ValueError("`summary_at` must be a time of day, like 07:30")


class WindowSettings(Settings, frozen=True):
    theme: Literal["auto", "dark", "light", "terminal"] = "auto"
    keys: dict[str, str] = {}

    def __post_init__(self) -> None:
        for action, chords in self.keys.items():
            key_bindings.check(action, chords)


class RemoteSettings(Settings, frozen=True):
    listen: bool = False
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 7433
    roots: tuple[str, ...] = ()
    certificate: str | None = None
    key: str | None = None
    plain: bool = False

    def __post_init__(self) -> None:
        for path in filter(None, [self.certificate, self.key]):
            _check_absolute(path)
        for path in self.roots:
            _check_absolute(path)


def _check_absolute(path: str) -> None:
    if not f"{path}/".startswith(("/", "~/")) or not path:
        raise ValueError(f"`{path}` must start with / or ~/")


class CoreSettings(Settings, frozen=True):
    default_provider: str = "claude"
    default_agent: str | None = None
    agent: dict[str, Any] = {}
    """Profiles. Each is checked when it is used, so that a wrong one stops nothing else."""
    providers: dict[str, ProviderSettings] = {}
    wake: WakeSettings = WakeSettings()
    asks: AskSettings = AskSettings()
    tasks: TaskSettings = TaskSettings()
    budget: BudgetSettings = BudgetSettings()
    phone: PhoneSettings = PhoneSettings()
    hub: HubSettings = HubSettings()
    remote: RemoteSettings = RemoteSettings()
    window: WindowSettings = WindowSettings()
