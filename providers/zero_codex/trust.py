"""What Codex would load from a folder, and how one process is told whether to."""

import json
import tomllib
from pathlib import Path

from zero_hub.api.agents import FolderPrograms, Json, Launch, Program, Project, folder_text

_PLAIN_SETTINGS = {"model", "model_reasoning_effort", "model_verbosity"}


def folder_programs(project: Project, program: Program) -> FolderPrograms:
    settings = project.find(program, ".codex/config.toml")
    files = (
        *(path for path in settings if _is_active(path)),
        *project.find(program, ".codex/hooks.json", ".codex/rules/*", ".codex/agents/*"),
    )
    own = program.folder("CODEX_HOME", ".codex").resolve()
    paths = tuple(str(path) for path in files if not path.is_relative_to(own))
    return FolderPrograms(paths, bool(paths) and _is_recorded(project, program))


def _is_active(path: Path) -> bool:
    settings = _read(path)
    return not settings.keys() <= _PLAIN_SETTINGS if settings else bool(folder_text(path).strip())


def _read(path: Path) -> Json:
    try:
        return tomllib.loads(folder_text(path))
    except (ValueError, RecursionError):
        return {}


def _record(program: Program) -> Path:
    return program.folder("CODEX_HOME", ".codex") / "config.toml"


def _is_recorded(project: Project, program: Program) -> bool:
    """The entry nearest to the folder decides."""
    projects = _read(_record(program)).get("projects", {})
    entries = (projects.get(str(each), {}) for each in (project.folder, project.top, project.main))
    return next(filter(None, (entry.get("trust_level") for entry in entries)), "") == "trusted"


def arguments(launch: Launch) -> list[str]:
    """Options that set the folder's trust for one process, where Codex's record says otherwise.

    An outright `untrusted` also drops the folder's `AGENTS.md`, so it is not given needlessly.
    """
    project = Project.around(launch.folder)
    # Codex may understand a record that we cannot parse.
    unparsed = folder_text(record := _record(launch.program)).strip() and not _read(record)
    if launch.trusted is None or (
        not unparsed and launch.trusted == _is_recorded(project, launch.program)
    ):
        return []
    level = "trusted" if launch.trusted else "untrusted"
    names = (json.dumps(str(folder), ensure_ascii=False) for folder in project.path_down)
    entries = ",".join(f'{name}={{trust_level="{level}"}}' for name in names)
    return ["-c", f"projects={{{entries}}}"]
