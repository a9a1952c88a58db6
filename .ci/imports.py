"""Checks the layers, and that no modules import each other in a circle.

The import-linter contracts are written here so that a new plugin is in them. Imports inside a
function and under TYPE_CHECKING count like any other.
"""

import re
import sys
import tempfile
from fnmatch import filter as matching
from graphlib import CycleError, TopologicalSorter
from importlib.util import find_spec
from pathlib import Path

import grimp
from importlinter.cli import lint_imports

LAYERS = [
    "testing",
    "client",
    "daemon | window",
    "commands",
    "rules",
    "notifications",
    "operations",
    "turns",
    "agents",
    "follows | remote",
    "transcripts | budgets",
    "mailbox",
    "workspaces",
    "tasks",
    "asks | profiles",
    "cli | lifecycle | backups",
    "host | store | config",
    "background | clock | files | limits | listeners",
    "api | relay",
    "board | git_variables | plurals",
]


def find_cycles(packages: list[str]) -> list[list[str]]:
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    for name, imported in imports.items():
        for pattern in imported_by_name(name):
            imported.update(matching(imports, pattern))
        imported.discard(name)
    cycles = []
    while True:
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            cycles.append(cycle)
            imports[cycle[0]].remove(cycle[1])
        else:
            return cycles


def imported_by_name(module: str) -> list[str]:
    """The names that a module gives to `import_module`, with `*` for an f-string's fields."""
    top, *rest = module.split(".")
    path = Path(find_spec(top).origin).parent.joinpath(*rest)
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8")
    names = re.findall(r'import_module(?:\(\s*f?|, args=\[)"(.+?)"', source)
    return [re.sub(r"{.*?}", "*", name) for name in names]


def main() -> int:
    folders = [*Path("plugins").glob("zero_*"), *Path("providers").glob("zero_*")]
    plugins = sorted(folder.name for folder in folders if (folder / "__init__.py").exists())
    parts = {path.stem for path in Path("zero_hub").iterdir()}
    private = [f"zero_hub.{part}" for part in parts - {"api", "py", "__init__", "__pycache__"}]
    contracts = f"""
[tool.importlinter]
root_packages = {["zero_hub", *plugins]}

[[tool.importlinter.contracts]]
name = "The hub's layers"
type = "layers"
containers = ["zero_hub"]
exhaustive = true
layers = {LAYERS}

[[tool.importlinter.contracts]]
name = "Plugins import only the API"
type = "forbidden"
source_modules = {plugins}
forbidden_modules = {private}
allow_indirect_imports = true

# Plugins' threads import it late. One that began inside could meet another halfway, and fail.
[[tool.importlinter.contracts]]
name = "The forge toolkit is imported whole"
type = "protected"
protected_modules = ["zero_hub.api.forges.**"]
allowed_importers = ["zero_hub.api.forges", "zero_hub.api.forges.**"]
as_packages = false

[[tool.importlinter.contracts]]
name = "The hub imports no plugin"
type = "forbidden"
source_modules = ["zero_hub"]
forbidden_modules = {plugins}

[[tool.importlinter.contracts]]
name = "No plugin imports another"
type = "independence"
modules = {plugins}
"""
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as config:
        config.write(contracts)
        config.flush()
        broken = lint_imports(config_filename=config.name, no_logo=True)
    cycles = find_cycles(["zero_hub", *plugins])
    for cycle in cycles:
        print("Import cycle:", " -> ".join(cycle))
    return 1 if broken or cycles else 0


sys.exit(main())
