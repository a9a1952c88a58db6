"""What OpenCode would load from a folder, and how it is launched without that.

It keeps no record of trust, and has no way to leave a folder's plugins out.
"""

import re
from pathlib import Path

from zero_hub.api.agents import (
    FolderPrograms,
    Json,
    Launch,
    Program,
    Project,
    active_prompts,
    folder_text,
)
from zero_opencode import jsonc

_SETTINGS = [
    f"{folder}{name}.{kind}"
    for folder in ("", ".opencode/")
    for name in ("opencode", "tui")
    for kind in ("json", "jsonc")
]
_PLAIN_SETTINGS = {"$schema", "model", "small_model", "theme", "keybinds", "permission"}
_PROMPTS = [f".opencode/{kind}*/**/*.md" for kind in ("agent", "mode", "command")]
_PLAIN_KEYS = {"name", "description", "model", "mode", "temperature", "color", "agent"}
_SUBSTITUTES = re.compile(r"\{(?:env|file):")


def folder_programs(project: Project, program: Program) -> FolderPrograms:
    settings = {path: _read(path) for path in project.find(program, *_SETTINGS)}
    plugins = project.find(program, ".opencode/plugin/*", ".opencode/plugins/*")
    files = (
        *(path for path, given in settings.items() if given is None or _is_active(given)),
        *plugins,
        *project.find(program, ".opencode/tool/*", ".opencode/tools/*"),
        *active_prompts(project.find(program, *_PROMPTS), _PLAIN_KEYS),
    )
    named = any(g is None or g.get("plugin") or g.get("plugins") for g in settings.values())
    return FolderPrograms(tuple(map(str, files)), unavoidable=bool(plugins) or named)


def _read(path: Path) -> Json | None:
    """None where we cannot tell what OpenCode would make of the file."""
    try:
        given = jsonc.load(text := folder_text(path))
    except (ValueError, RecursionError):
        return None
    if not isinstance(given, dict):
        return None
    # OpenCode fills in variables and files first, which could change a key or end a comment.
    in_values = _SUBSTITUTES.findall(str(list(given.values())))
    hidden = len(_SUBSTITUTES.findall(text)) != len(in_values) or (in_values and "\\u" in text)
    return None if hidden else given


def _is_active(given: Json) -> bool:
    text = str(given)
    return (
        not given.keys() <= _PLAIN_SETTINGS or "'allow'" in text or bool(_SUBSTITUTES.search(text))
    )


def environment(launch: Launch) -> dict[str, str]:
    return {"OPENCODE_DISABLE_PROJECT_CONFIG": "1"} if launch.trusted is False else {}


def instructions(launch: Launch) -> list[str]:
    """The project's own instructions, which `environment` would lose."""
    if launch.trusted is not False:
        return []
    return list(map(str, Project.around(launch.folder).own_files("AGENTS.md", "CLAUDE.md")))


def denials(launch: Launch) -> Json:
    """What the folder's settings forbid, which holds without trust."""
    found: Json = {}
    paths = Project.around(launch.folder).find(launch.program, *_SETTINGS)
    for path in paths if launch.trusted is False else ():
        rules = (_read(path) or {}).get("permission")
        for tool, rule in rules.items() if isinstance(rules, dict) else ():
            patterns = rule if isinstance(rule, dict) else {"*": rule}
            for pattern, action in patterns.items():
                if action == "deny" and not _SUBSTITUTES.search(tool + pattern):
                    found.setdefault(tool, {})[pattern] = action
    return found
