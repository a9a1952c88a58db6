"""Finds the definitions that apply in a folder."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from zero_hub import limits
from zero_hub.api import InvalidInput, NotFound, ZeroError, one_line
from zero_hub.config.file import Config
from zero_hub.profiles.builtin import built_in
from zero_hub.profiles.definitions import ProfileDefinition, from_document, from_markdown
from zero_hub.profiles.merge import ResolvedProfile, resolve

PROJECT_FOLDER = ".zero/agents"
_OLDER_FOLDERS = (".zeroxzero/agent", ".zeroxzero/agents")


class ProfileFinder:
    """A file is read only when its name is asked for. With no `folder`, no project counts."""

    def __init__(self, config: Config, user_home: str, folder: Path | None) -> None:
        self._config = config
        self._user_home = user_home
        self._readers: dict[str, list[Callable[[], ProfileDefinition]]] = {}
        zero_home = config.path.parent
        for name, given in built_in(os.path.realpath(zero_home / "plans")).items():
            self._add(name, partial(replace, given))
        own = [*(Path(user_home, each) for each in _OLDER_FOLDERS), zero_home / "agents"]
        for file in (file for each in own for file in _files(each)):
            self._add(file.stem, partial(self._read, file, None))
        for name in config.document.root.get("agent") or ():
            self._add(
                str(name), partial(from_document, config.document, ("agent", name), user_home)
            )
        # The walk up from a project usually passes the person's home, whose files are no project's.
        passed = {os.path.realpath(each) for each in own}
        for project in reversed([folder, *folder.parents] if folder else []):
            for agents_folder in (project / each for each in (*_OLDER_FOLDERS, PROJECT_FOLDER)):
                if os.path.isdir(agents_folder) and os.path.realpath(agents_folder) not in passed:
                    for file in _files(agents_folder):
                        self._add(file.stem, partial(self._read, file, project))

    def get(self, name: str) -> ResolvedProfile:
        """Merge a profile. A broken definition is an error, as skipping it could allow more."""
        if name not in self._readers:
            offered = [each.id for each in self.everything()[0] if each.visible]
            raise NotFound(
                f"There is no profile {one_line(name, 60)!r}.",
                f"Choose from {', '.join(offered) or 'none'}, or add one with `zero agent create`.",
                details={"candidates": offered},
            )
        return resolve(name, [read() for read in self._readers[name]])

    def usable(self, name: str | None) -> ResolvedProfile:
        found = self.get(name or self.default())
        if found.get("disable"):
            raise InvalidInput(
                f"The profile {found.id} is disabled, in {found.values['disable'].origin}.",
                "`zero agent list` shows the others.",
            )
        return found

    def default(self) -> str:
        """The default's name. A project cannot choose it, or it could pick one that allows more."""
        own = ProfileFinder(self._config, self._user_home, None)
        if name := self._config.core.default_agent:
            if name not in self._readers:
                raise self._config.document.error(["default_agent"], f"there is no profile {name}")
            if not (own if name in own._readers else self).get(name).visible:
                raise self._config.document.error(
                    ["default_agent"], f"{name} is hidden or disabled"
                )
            return name
        for name in own._readers:
            if own.get(name).visible:
                return name
        raise InvalidInput("Every profile is hidden or disabled.", "Name one with --profile.")

    def everything(self) -> tuple[list[ResolvedProfile], dict[str, ZeroError]]:
        """The profiles that can be read, and the errors of the others by name."""
        found, problems = [], {}
        for name in self._readers:
            try:
                found.append(self.get(name))
            except ZeroError as problem:
                problems[name] = problem
        return found, problems

    def _add(self, name: str, read: Callable[[], ProfileDefinition]) -> None:
        self._readers.setdefault(name, []).append(read)

    def _read(self, file: Path, project: Path | None) -> ProfileDefinition:
        if project and not Path(os.path.realpath(file)).is_relative_to(project.resolve()):
            raise InvalidInput(f"{file} is a link that leads out of {project}.", "Make it a file.")
        try:
            with file.open("rb") as opened:
                source = opened.read(limits.PROFILE_BYTES + 1)
        except OSError as error:
            raise InvalidInput(f"Cannot read {file}: {error.strerror}.") from None
        if len(source) > limits.PROFILE_BYTES:
            raise InvalidInput(f"{file} has over {limits.PROFILE_BYTES:,} bytes.", "Shorten it.")
        given = from_markdown(str(file), source, self._user_home)
        return replace(given, in_project=project is not None)


def _files(folder: Path) -> Iterator[Path]:
    """Editors and archives leave files that start with a dot."""
    for file in sorted(folder.glob("*.md")) if os.path.isdir(folder) else ():
        if os.path.isfile(file) and file.name.isprintable() and not file.name.startswith("."):
            yield file
