"""Merges all the definitions of one profile name. Everything here is pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from zero_hub.api.agents import Action, Profile, Rule, Tool
from zero_hub.profiles.definitions import ProfileDefinition

# These go to the model's API as they are, so they could name a host.
_NOT_FROM_PROJECTS = ("options",)
TracedRule = tuple[Rule, str]
"""A rule with its origin."""


@dataclass(frozen=True)
class TracedValue:
    value: Any
    origin: str
    in_project: bool = False


@dataclass(frozen=True)
class ResolvedProfile:
    id: str
    values: dict[str, TracedValue]
    layers: tuple[tuple[TracedRule, ...], ...]
    origins: tuple[str, ...]
    notes: tuple[str, ...] = ()

    def get(self, name: str) -> Any:
        return self.values[name].value if name in self.values else None

    @property
    def visible(self) -> bool:
        return not (self.get("hidden") or self.get("disable"))

    @property
    def effort(self) -> str | None:
        return str(self.get("thinking_effort") or self.get("variant") or "") or None

    def profile(self) -> Profile:
        knowledge = "".join(f"\n\n{each}" for each in self.get("knowledge_base") or ())
        prompt = (self.get("prompt") or "") + (knowledge and f"\n\n## What to know{knowledge}")
        layers = (tuple(rule for rule, _ in layer) for layer in self.layers)
        return Profile(
            self.id,
            prompt.strip(),
            tuple(filter(_restricts, layers)),
            self.get("temperature"),
            self.get("top_p"),
            self.get("steps"),
            self.get("options") or {},
            self.get("mode") == "primary",
        )


def resolve(name: str, definitions: Sequence[ProfileDefinition]) -> ResolvedProfile:
    """Later definitions override earlier ones, but a project's can only take rights away."""
    values: dict[str, TracedValue] = {}
    layers: list[list[TracedRule]] = []
    notes = []
    for each in definitions:
        for key, value in each.values.items():
            if each.in_project and (key in _NOT_FROM_PROJECTS or (key == "disable" and not value)):
                notes += (
                    [f"`{key}` in {each.origin} is ignored: it is a project's."] if value else []
                )
            else:
                values[key] = TracedValue(value, each.origin, each.in_project)
        first = not layers
        if first or each.in_project:
            layers.append([])
        if first or each.tools is not None:
            # `external_directory` is not a real tool, so a later list does not change it.
            allowed = {*(each.tools or ()), *([Tool.EXTERNAL_DIRECTORY] if not first else [])}
            denied = [tool for tool in Tool if tool not in allowed]
            layers[-1] = _with_denied_tools(layers[-1], denied, each.origin)
        layers[-1] += [(rule, each.origin) for rule in each.rules]
    origins = tuple(each.origin for each in definitions)
    return ResolvedProfile(name, values, tuple(map(tuple, layers)), origins, tuple(notes))


def _restricts(layer: tuple[Rule, ...]) -> bool:
    return any(Profile(layers=(layer,)).always(tool) is not Action.ALLOW for tool in Tool)


def _with_denied_tools(
    layer: list[TracedRule], denied: list[Tool], origin: str
) -> list[TracedRule]:
    """Deny the tools, keeping pattern rules such as on `.env` unless their tool is newly denied."""
    were = {rule.tool for rule, _ in layer if rule == Rule(rule.tool, Action.DENY)}
    kept = [
        (rule, at)
        for rule, at in layer
        if rule.tool is Tool.EXTERNAL_DIRECTORY
        or (rule.pattern != "*" and (rule.tool in were or rule.tool not in denied))
    ]
    return [*((Rule(tool, Action.DENY), origin) for tool in denied), *kept]
