"""What Claude Code would load from a folder, and how it is launched without that."""

from pathlib import Path

from zero_claude.sign_in import saved_state
from zero_hub.api.agents import (
    FolderPrograms,
    Json,
    Launch,
    Program,
    Project,
    active_prompts,
    folder_text,
    json_object,
)

_SHARED, _LOCAL = ".claude/settings.json", ".claude/settings.local.json"
_PLAIN_SETTINGS = {"$schema", "model", "attribution", "includeCoAuthoredBy", "permissions"}
_PROMPTS = (".claude/skills/*/SKILL.md", ".claude/agents/**/*.md", ".claude/commands/**/*.md")
_PLAIN_KEYS = {"name", "description", "model", "tools", "color", "argument-hint", "license"}


def folder_programs(project: Project, program: Program) -> FolderPrograms:
    # A worktree also gets the main checkout's local settings.
    settings = [*project.find(program, _SHARED, _LOCAL), *project.main.glob(_LOCAL)]
    files = (
        *filter(_is_active, dict.fromkeys(settings)),
        *project.find(program, ".mcp.json", ".claude/skills/*/.claude-plugin"),
        *active_prompts(project.find(program, *_PROMPTS), _PLAIN_KEYS),
    )
    return FolderPrograms(tuple(map(str, files)), bool(files) and _is_recorded(project, program))


def _is_active(path: Path) -> bool:
    settings = json_object(folder_text(path).encode())
    if settings is None or not isinstance(rules := settings.get("permissions", {}), dict):
        return True
    # "Always" on a card saves a local rule. Claude Code itself drops one that came with a checkout.
    plain_rules = {"deny", "ask", "allow"} if path.match(_LOCAL) else {"deny", "ask"}
    kinds = {kind for kind, given in rules.items() if given}
    return not (settings.keys() <= _PLAIN_SETTINGS and kinds <= plain_rules)


def _is_recorded(project: Project, program: Program) -> bool:
    """A trusted parent folder covers only what is in no repository."""
    projects = saved_state(program).get("projects") or {}
    covering = [project.main] if project.is_repository else project.folder.parents
    entries = (projects.get(str(each)) or {} for each in (project.folder, *covering))
    return any(entry.get("hasTrustDialogAccepted") is True for entry in entries)


def arguments(launch: Launch) -> list[str]:
    """With the folder added again, its `CLAUDE.md` and rules load, and nothing that runs."""
    if launch.trusted is False:
        return ["--setting-sources=user", f"--add-dir={launch.folder}"]
    return []


def settings(launch: Launch) -> Json:
    """The folder's rules that Claude Code would miss, since Zero never writes to its record."""
    if launch.trusted is None:
        return {}
    if launch.trusted:
        return {"permissions": {"allow": _rules(launch.folder, "allow")}}
    return {
        "permissions": {kind: _rules(launch.folder, kind) for kind in ("deny", "ask")},
        "env": {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"},
    }


def _rules(folder: Path, kind: str) -> list[str]:
    found: list[str] = []
    for name in (_SHARED, _LOCAL):
        match json_object(folder_text(folder / name).encode()):
            case {"permissions": dict(rules)} if isinstance(rules.get(kind), list):
                found += [rule for rule in rules[kind] if isinstance(rule, str)]
    return found


def instructions(launch: Launch) -> Path:
    """Zero's instructions, with those of the project that `arguments` would lose."""
    if launch.trusted is not False:
        return launch.instructions
    own = Project.around(launch.folder).own_files("CLAUDE.md", "AGENTS.md")
    lost = [path for path in own if path != launch.folder / "CLAUDE.md"]
    parts = [f"# Contents of {path}\n\n{folder_text(path)}" for path in lost]
    joined = launch.scratch / "claude-instructions.md"
    joined.write_text("\n".join([launch.instructions.read_text("utf-8"), *parts]), "utf-8")
    return joined
