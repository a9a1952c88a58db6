"""Profiles as `zero agent list` and `zero debug agent` show them."""

from dataclasses import dataclass

import msgspec

from zero_hub.agents.profile_selection import ProfileSelector, ignored
from zero_hub.api import Result, ZeroError, columns, one_line
from zero_hub.api.agents import Action, Profile, Tool
from zero_hub.profiles.finder import ProfileFinder
from zero_hub.profiles.merge import ResolvedProfile

_SHELL_WRITES = "It has `bash`, and a shell command can read and write what the file tools may not."


@dataclass(frozen=True)
class ProfileRow:
    id: str
    name: str
    description: str
    color: str | None
    model: str | None
    mode: str
    tools: list[str]
    default: bool
    hidden: bool
    disabled: bool
    origins: tuple[str, ...]

    @property
    def status(self) -> str:
        if self.disabled:
            return "disabled"
        return "hidden" if self.hidden else "default" if self.default else ""


@dataclass(frozen=True)
class ProviderSupport:
    """Whether one provider can use a profile, and which fields it ignores."""

    provider: str
    usable: bool
    reason: str
    model: str | None = None
    ignores: tuple[str, ...] = ()


def listing(finder: ProfileFinder, everything: bool) -> tuple[list[ProfileRow], list[str]]:
    found, broken = finder.everything()
    problems, default = list(map(str, broken.values())), None
    try:
        default = finder.default()
    except ZeroError as problem:
        problems.append(str(problem))
    rows = [
        ProfileRow(
            each.id,
            each.get("name") or each.id,
            each.get("description") or "",
            each.get("color"),
            each.get("model"),
            each.get("mode") or "all",
            _tools(each.profile()),
            each.id == default,
            bool(each.get("hidden")),
            bool(each.get("disable")),
            each.origins,
        )
        for each in found
        if everything or each.visible
    ]
    return rows, list(dict.fromkeys(problems))


async def explain(selector: ProfileSelector, resolved: ResolvedProfile) -> Result:
    profile = resolved.profile()
    supports = [
        await _check_support(selector, resolved, name) for name in selector.providers.names()
    ]
    rules = [(n, *pair) for n, layer in enumerate(resolved.layers, 1) for pair in layer]
    verdicts = {tool: profile.always(tool) or "by pattern" for tool in Tool}
    guarded = any(verdicts[tool] is not Action.ALLOW for tool in (Tool.READ, Tool.APPLY_PATCH))
    notes = list(resolved.notes)
    if guarded and verdicts[Tool.BASH] is Action.ALLOW:
        notes.append(_SHELL_WRITES)
    data = {
        "id": resolved.id,
        "values": {k: {"value": v.value, "origin": v.origin} for k, v in resolved.values.items()},
        "tools": verdicts,
        "rules": [{"layer": n, **msgspec.to_builtins(r), "origin": at} for n, r, at in rules],
        "providers": supports,
    }
    tables: list[list[tuple[str, ...]]] = [
        [
            ("FIELD", "VALUE", "FROM"),
            *((k, one_line(str(v.value), 60), v.origin) for k, v in resolved.values.items()),
        ],
        [
            ("TOOL", "ON", "VERDICT", "FROM"),
            *((tool, "*", "allow", "") for tool in Tool if verdicts[tool] is Action.ALLOW),
            *((r.tool, one_line(r.pattern), r.action, origin) for _, r, origin in rules),
        ],
        [("PROVIDER", "HONOURS"), *((support.provider, _honours(support)) for support in supports)],
    ]
    return Result(data, "\n\n".join(map(columns, tables)), warnings=notes)


async def _check_support(
    selector: ProfileSelector, resolved: ResolvedProfile, name: str
) -> ProviderSupport:
    profile = resolved.profile()
    try:
        choice = selector.choose_provider(resolved, name, name)
        reason = await selector.refusal(choice.chosen, profile)
    except ZeroError as error:
        return ProviderSupport(name, False, error.message)
    lacking = (["model"] if choice.warnings else []) + ignored(choice.chosen, profile)
    return ProviderSupport(name, not reason, reason, choice.model, tuple(lacking))


def _honours(support: ProviderSupport) -> str:
    if not support.usable:
        return f"refused: {one_line(support.reason, 300)}"
    return f"all but {', '.join(support.ignores)}" if support.ignores else "all of it"


def _tools(profile: Profile) -> list[str]:
    if not profile.layers:
        return ["all"]
    return [
        tool if profile.always(tool) is Action.ALLOW else f"{tool} (limited)"
        for tool in Tool
        if profile.always(tool) is not Action.DENY and tool is not Tool.EXTERNAL_DIRECTORY
    ]
