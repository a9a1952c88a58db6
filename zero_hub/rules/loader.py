"""Reads the other files that a rule's tasks start from: its loop, profile and pictures."""

import contextlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from zero_hub.agents.profile_selection import ProfileSelector
from zero_hub.api import InvalidInput
from zero_hub.follows.rule_definition import LoadedRule, RuleDefinition
from zero_hub.relay.home import Home
from zero_hub.workspaces.loop_prompts import find_loop, read_loop
from zero_hub.workspaces.named_folders import Workspaces


@dataclass
class RuleLoader:
    home: Home
    workspaces: Workspaces
    selector: ProfileSelector

    def load(self, rule: RuleDefinition) -> LoadedRule:
        folder, uses, loop = rule.start_folder(self.workspaces), dict[str, str](), ""
        if rule.loop:
            loop = str(find_loop(self.home, folder, rule.loop))
            uses[loop] = read_loop(Path(loop))
        for origin in self.selector.finder(folder).usable(rule.profile).origins:
            if origin.endswith(".md"):  # The others are built in, or in the settings.
                with contextlib.suppress(OSError):  # It has only just gone.
                    uses[origin] = Path(origin).read_text(errors="replace")
        for picture in (folder / Path(each).expanduser() for each in rule.attach):
            try:
                written = datetime.fromtimestamp(picture.stat().st_ctime, UTC)
                uses[str(picture)] = f"written at {written}"
            except OSError as error:
                raise InvalidInput(f"Cannot read {picture}: {error.strerror}.") from None
        return LoadedRule(**msgspec.structs.asdict(rule), uses=uses, loop_file=loop)
