"""What an agent would load from a folder. The protocol has no word for it, or for trust."""

import json
import os
from pathlib import Path

from zero_hub.api.agents import FolderPrograms, Launch, Program, Project, folder_text

GEMINI_TRUST = "GEMINI_CLI_TRUST_WORKSPACE"
_GEMINI = (
    ".gemini/settings.json",
    ".gemini/.env",
    ".gemini/policies/*",
    ".gemini/agents/*",
    ".gemini/extensions/*",
    ".gemini/sandbox*",
)
_ANY_AGENT = (
    *_GEMINI,
    ".mcp.json",
    ".agents/plugins/*",
    ".claude/settings*.json",
    ".codex/*",
    ".cursor/*.json",
    ".github/hooks/*",
    ".github/copilot/*.json",
    ".github/mcp.json",
    ".goose/*",
    ".kiro/settings/*",
    ".opencode/*",
    "opencode.json",
    "opencode.jsonc",
    ".qwen/settings.json",
    ".vscode/mcp.json",
)
GUARDED = {".git", ".env", *(each.partition("/")[0] for each in _ANY_AGENT)}
"""A change in these could make a later command run anything, or widen what is allowed."""


def of_any_agent(project: Project, program: Program) -> FolderPrograms:
    """There is no telling which of these an agent reads, and no way to stop it."""
    files = tuple(map(str, project.find(program, *_ANY_AGENT)))
    return FolderPrograms(files, unavoidable=bool(files))


def of_gemini(project: Project, program: Program) -> FolderPrograms:
    """A `.env` counts, since it can name Gemini's server or a program for it to run."""
    files = filter(os.path.isfile, project.find(program, ".env"))
    found = (*project.find(program, *_GEMINI), *files)
    in_main = project.main / project.folder.relative_to(project.top)
    return FolderPrograms(tuple(map(str, found)), trusted=bool(_recorded(in_main, program)))


def gemini_may_load(launch: Launch) -> bool:
    """Gemini has no MCP servers without trust, so a folder with nothing to load gets it."""
    if launch.trusted is None:
        return _recorded(launch.folder, launch.program) is not False
    return launch.trusted


def _recorded(folder: Path, program: Program) -> bool | None:
    """What the person has told Gemini itself. Its longest rule that covers the folder wins."""
    if (forced := program.env.get(GEMINI_TRUST)) in ("true", "false"):
        return forced == "true"
    usual = program.folder("GEMINI_CLI_HOME", "") / ".gemini/trustedFolders.json"
    file = Path(program.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual)
    try:
        rules = dict(json.loads(folder_text(file)))
    except (ValueError, TypeError):
        return None
    for path in sorted(rules, key=len, reverse=True):
        covered = Path(path).parent if rules[path] == "TRUST_PARENT" else Path(path)
        if folder.is_relative_to(covered):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return None
