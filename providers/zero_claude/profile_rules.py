"""Enforces a profile's rules on Claude Code.

A tool that is always denied is left out of its launch. Every other call first comes to a
PreToolUse hook, which runs in subagents and in every permission mode, and whose denial no allow
rule can overrule.
"""

import os
import re

from zero_hub.api.agents import Action, Json, Launch, Profile, Tool

HOOK = "profile"
_NAMES = {
    Tool.BASH: ("Bash", "PowerShell", "Monitor"),
    Tool.READ: ("Read",),
    Tool.SEARCH: ("Grep", "Glob"),
    Tool.SEARCH_REMOTE: ("WebFetch", "WebSearch"),
    Tool.APPLY_PATCH: ("Edit", "Write", "NotebookEdit", "EnterWorktree", "ExitWorktree"),
    Tool.TASK: ("Agent", "Task", "Workflow"),
    Tool.TODOWRITE: ("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate"),
    Tool.QUESTION: ("AskUserQuestion",),
}
_KINDS = {name: tool for tool, names in _NAMES.items() for name in names}
_HARMLESS = ("ExitPlanMode", "TaskStop")


def hooks(profile: Profile) -> list[Json]:
    return [{"hookCallbackIds": [HOOK]}] if profile.layers or profile.steps else []


def denied(profile: Profile) -> list[str]:
    return [name for name, tool in _KINDS.items() if profile.always(tool) is Action.DENY]


def arguments(launch: Launch) -> list[str]:
    """With `other` denied, only the tools that are known to be allowed are left."""
    profile = launch.profile
    if profile.always(Tool.OTHER) is not Action.DENY:
        return []
    kept = [name for name in _KINDS if name not in denied(profile)]
    kept += _HARMLESS if kept or launch.mcp else ()
    return [f"--tools={','.join(kept)}", "--strict-mcp-config"]


class ProfileHook:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self.calls = 0
        """Tool calls in this turn. We count, since Claude Code's step limit would fail the turn."""

    def answer(self, call: Json) -> Json:
        """The fields of the hook's reply. With no decision, the usual permission checks apply."""
        name, profile = str(call.get("tool_name")), self._launch.profile
        if name.startswith("mcp__zero__") or name in _HARMLESS:
            return {}
        self.calls += 1
        if profile.steps and self.calls > profile.steps:
            return _decided(Action.DENY, "This turn has used all its steps. Answer with text now.")
        tool = _KINDS.get(name, Tool.OTHER)
        verdict = self._launch.verdict(tool, _subjects(tool, name, call))
        if name == "Grep" and verdict is Action.ALLOW and (left_out := _unreadable(profile)):
            given = call["tool_input"]
            narrowed = {**given, "glob": " ".join([given.get("glob") or "", *left_out]).strip()}
            return {"updatedInput": narrowed}
        why = profile.denial if verdict is Action.DENY else f"The profile {profile.name} asks."
        return {} if verdict is Action.ALLOW else _decided(verdict, why)


def _unreadable(profile: Profile) -> list[str]:
    """Globs that keep a search of a folder out of files that may not be read unasked."""
    guarded = {
        rule.pattern
        for layer in profile.layers
        for rule in layer
        if rule.tool in (Tool.READ, Tool.SEARCH) and rule.action is not Action.ALLOW
    }
    # Claude Code splits its globs at spaces and commas.
    plain = [re.sub(r"[\s,{}\[\]]", "?", each).lstrip("/") for each in sorted(guarded - {"*"})]
    return [f"!**/{each}" for each in plain]


def _subjects(tool: Tool, name: str, call: Json) -> list[str]:
    given = {k: v for k, v in (call.get("tool_input") or {}).items() if isinstance(v, str)}

    def first(*keys: str) -> str:
        return next((given[key] for key in keys if key in given), "")

    if tool not in (Tool.READ, Tool.SEARCH, Tool.APPLY_PATCH):
        return [name if tool is Tool.OTHER else first("command", "url", "query", "subagent_type")]
    path = first("file_path", "notebook_path", "path")
    path = path if path.startswith("~") else os.path.join(call.get("cwd") or "", path)
    within = first("pattern") if name == "Glob" else first("glob")
    return [path, os.path.join(path, within)]


def _decided(verdict: Action, why: str) -> Json:
    return {"permissionDecision": verdict, "permissionDecisionReason": why}
