"""Listing, explaining and writing profiles."""

from pathlib import Path
from typing import Annotated, Literal

from zero_hub.agents.profile_selection import ProfileSelector
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    Option,
    Result,
    columns,
    command,
    one_line,
)
from zero_hub.commands.options.placement import WorkspaceName
from zero_hub.commands.project import caller_project
from zero_hub.relay.home import Home
from zero_hub.workspaces.named_folders import Workspaces


@command("agent list", Effect.READ)
def list_(
    caller: Caller,
    selector: ProfileSelector,
    workspaces: Workspaces,
    everything: Annotated[bool, Option("--all", help="Include hidden and disabled ones.")] = False,
    workspace: WorkspaceName = None,
) -> Result:
    """List the profiles that apply in this folder, or in a workspace."""
    from zero_hub.commands.profiles.views import listing

    rows, problems = listing(selector.finder(_project(caller, workspaces, workspace)), everything)
    table = [
        (row.id, row.status, ", ".join(row.tools) or "none", one_line(row.description, 80))
        for row in rows
    ]
    return Result(
        {"agents": rows, "problems": problems},
        columns([("ID", "", "TOOLS", "DESCRIPTION"), *table]),
        warnings=problems,
    )


@command("debug agent", Effect.READ)
async def debug(
    caller: Caller,
    selector: ProfileSelector,
    workspaces: Workspaces,
    name: Annotated[str, Argument()],
    workspace: WorkspaceName = None,
) -> Result:
    """Show a profile's values, where each came from, and what each provider can enforce."""
    from zero_hub.commands.profiles.views import explain

    finder = selector.finder(_project(caller, workspaces, workspace))
    return await explain(selector, finder.get(name))


@command("agent create")
async def create(
    caller: Caller,
    home: Home,
    workspaces: Workspaces,
    name: Annotated[str | None, Argument(help="Its id, which is also its file's name.")] = None,
    description: Annotated[str | None, Option(help="What it is for.")] = None,
    tools: Annotated[
        list[str] | None, Option(metavar="LIST", help="The tools to allow, such as read,search.")
    ] = None,
    prompt: Annotated[str | None, Option(help="Its system prompt.")] = None,
    prompt_file: Annotated[
        str | None, Option(metavar="FILE", help="Read the prompt; - for standard input.")
    ] = None,
    model: Annotated[str | None, Option(metavar="PROVIDER/MODEL", help="Its model.")] = None,
    effort: Annotated[str | None, Option(help="The reasoning effort, such as high.")] = None,
    mode: Annotated[
        Literal["primary", "all"] | None, Option(help="`primary` keeps it from workers.")
    ] = None,
    color: Annotated[str | None, Option(metavar="#RRGGBB", help="Its colour.")] = None,
    everywhere: Annotated[
        bool, Option("--global", help="For every project, in place of this folder.")
    ] = False,
    workspace: WorkspaceName = None,
) -> Result:
    """Write a new profile, and print its path. On a terminal it asks for what is missing."""
    from zero_hub.commands.profiles.create import ProfileDraft, prompt_for_missing, write

    if everywhere and workspace:
        raise InvalidInput("--global and --workspace conflict.", "Give one.")
    folder = Path(home.root, "agents")
    if not everywhere:
        folder = (_project(caller, workspaces, workspace) or caller.folder) / ".zero/agents"
    if prompt_file:
        prompt = "\n\n".join(filter(None, [prompt, await caller.read_text(prompt_file)]))
    more = {"model": model, "thinking_effort": effort, "mode": mode, "color": color}
    draft = await prompt_for_missing(caller, ProfileDraft(name, description, tools, prompt))
    path = write(draft, more, folder)
    warnings = [] if draft.tools else ["It has no tools. List some under `tools_allowed`."]
    return Result({"id": draft.name, "path": path}, str(path), warnings=warnings)


def _project(caller: Caller, workspaces: Workspaces, workspace: str | None) -> Path | None:
    if workspace:
        return Path(workspaces.named(workspace, caller).path)
    return caller_project(caller)
