"""Writes the reference pages from the code: `make docs`. A test fails if they are out of date."""

import ast
import inspect
import sys
from itertools import groupby
from pathlib import Path
from types import ModuleType

from zero_hub import api, git_variables, plurals, testing
from zero_hub.api import agents, forges
from zero_hub.cli import help
from zero_hub.cli.manifest import describe
from zero_hub.commands.sections import build_catalog
from zero_hub.host.loader import installed, load_all

DOCS = Path(__file__).parent
NOTE = "<!-- Written by `make docs`. Change the code, not this page. -->"
FROM_TYPER = {"Argument", "Option"}


def commands_page() -> str:
    entries = [e for e in build_catalog(load_all(installed())).entries() if not e.command.hidden]
    parts = [
        "# Commands",
        NOTE,
        "Every command also takes `--json` and `--input-json`; see [scripting](scripting.md). "
        "Its effect decides whether a task may call it; see [security](security.md).",
    ]
    sections = list(dict.fromkeys(entry.section for entry in entries))
    entries.sort(key=lambda entry: sections.index(entry.section))
    for section, group in groupby(entries, lambda entry: entry.section):
        parts.append(f"## {section}")
        for about in map(describe, group):
            rows = [(a.metavar, a.help) for a in about.arguments if a.help]
            rows += [(help.term(option), help.explain(option)) for option in about.options]
            lines = [f"| `{term}` | {text} |" for term, text in (map(_cell, row) for row in rows)]
            parts += [f"### zero {about.name}", f"`{help.usage(about)}` · effect: {about.effect}"]
            parts.append(about.help)
            if lines:
                parts.append("\n".join(["| | |", "|---|---|", *lines]))
    return "\n\n".join(parts) + "\n"


def api_page() -> str:
    intro = (
        "Every name of `zero_hub.api`, then of `zero_hub.testing`. `Argument` and `Option` are "
        "Typer's. [Writing a plugin](plugins.md) is the place to start, and providers have "
        "[more names](provider-api.md)."
    )
    return _reference("Plugin API", intro, api, testing)


def provider_page() -> str:
    intro = (
        "Every name of `zero_hub.api.agents`, which a provider uses beside the "
        "[plugin API](plugin-api.md). [Writing a provider](writing-a-provider.md) is the place to "
        "start."
    )
    return _reference("Provider API", intro, agents)


def forge_page() -> str:
    intro = (
        "Every name of `zero_hub.api.forges`, which the plugin of a forge such as Gitea uses "
        "beside the [plugin API](plugin-api.md)."
    )
    return _reference("Forge API", intro, forges)


def _reference(title: str, intro: str, *packages: ModuleType) -> str:
    parts = [f"# {title}", NOTE, intro]
    for package in packages:
        parts += [f"## {package.__name__}", str(package.__doc__).strip()]
        for file, nodes in definitions(package).items():
            summary = ast.get_docstring(ast.parse(file.read_text()))
            parts += [f"## {package.__name__}: {file.stem}", str(summary)]
            for name, node, doc in nodes:
                parts += [f"### {name}", f"```python\n{_heading(node)}\n```", doc, _members(node)]
    return "\n\n".join(filter(None, parts)) + "\n"


def definitions(package: ModuleType) -> dict[Path, list[tuple[str, ast.stmt, str]]]:
    """A package's public names by file, each with its definition and its doc."""
    public = set(package.__all__) - FROM_TYPER
    found = {}
    folder = Path(package.__file__).parent
    files = sorted((folder.rglob if package is forges else folder.glob)("[!_]*.py"))
    for file in [*files, Path(git_variables.__file__), Path(plurals.__file__)]:
        nodes = [each for each in documented(ast.parse(file.read_text()).body) if each[0] in public]
        if nodes:
            found[file] = nodes
    return found


def documented(body: list[ast.stmt]) -> list[tuple[str, ast.stmt, str]]:
    found = []
    for node, after in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            found.append((node.name, node, ast.get_docstring(node) or ""))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            said = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
            found.append((name, node, inspect.cleandoc(after.value.value) if said else ""))
    return [each for each in found if each[0] == "__init__" or not each[0].startswith("_")]


def _heading(node: ast.stmt) -> str:
    if isinstance(node, ast.FunctionDef) and node.returns and _is_property(node):
        return f"{node.name}: {ast.unparse(node.returns)}"
    lines = [line for line in ast.unparse(node).split("\n") if not line.startswith("@")]
    return lines[0].removesuffix(":").replace("(self, ", "(").replace("(self)", "()")


def _is_property(node: ast.FunctionDef) -> bool:
    return any(ast.unparse(each).endswith("property") for each in node.decorator_list)


def _members(node: ast.stmt) -> str:
    members = documented(node.body) if isinstance(node, ast.ClassDef) else []
    return "\n".join(
        f"- `{_heading(member)}`" + (f": {' '.join(doc.split())}" if doc else "")
        for _, member, doc in members
    )


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


PAGES = {
    "commands.md": commands_page,
    "plugin-api.md": api_page,
    "provider-api.md": provider_page,
    "forge-api.md": forge_page,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page())
        print(f"wrote docs/{name}", file=sys.stderr)
