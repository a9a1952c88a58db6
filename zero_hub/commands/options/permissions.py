"""The three options that name a permission level."""

from dataclasses import dataclass
from typing import Annotated, Literal

from zero_hub.api import InvalidInput, Option, Permission
from zero_hub.cli.parameter_markers import OptionGroup

_RUNTIMES = {
    "approval-required": Permission.APPROVAL_REQUIRED,
    "auto-accept-edits": Permission.ACCEPT_EDITS,
    "auto-accept-edits-and-bash": Permission.AUTO,
    "full-access": Permission.UNRESTRICTED,
}
Runtime = Literal[
    "approval-required", "auto-accept-edits", "auto-accept-edits-and-bash", "full-access"
]


@dataclass(frozen=True)
class PermissionOptions(OptionGroup):
    permissions: Annotated[Permission | None, Option(help="What it may do unasked.")] = None
    permission: Annotated[
        Literal["default", "plan", "accept-edits"] | None,
        Option(help="The same, as a mode. Alone, `default` is approval-required."),
    ] = None
    runtime: Annotated[Runtime | None, Option(help="The same, by what needs approval.")] = None

    def level(self) -> Permission | None:
        mode = Permission(self.permission) if self.permission not in (None, "default") else None
        levels = {self.permissions, mode, _RUNTIMES.get(self.runtime or "")} - {None}
        if Permission.PLAN in levels and self.runtime == "approval-required":
            levels.discard(Permission.APPROVAL_REQUIRED)  # a planning agent asks before it acts
        if len(levels) > 1 or (self.permission == "default" and Permission.PLAN in levels):
            given = [f"--{name} {value}" for name, value in vars(self).items() if value]
            raise InvalidInput(f"{' and '.join(given)} conflict.", "Give one.")
        return next(iter(levels), Permission.APPROVAL_REQUIRED if self.permission else None)
