"""Checks the import-linter contracts. They are written here so that a new plugin is in them."""

import sys
import tempfile
from pathlib import Path

from importlinter.cli import lint_imports

LAYERS = [
    "testing",
    "client",
    "daemon | window",
    "commands",
    "operations",
    "turns",
    "agents",
    "follows | remote",
    "transcripts",
    "mailbox",
    "workspaces",
    "tasks",
    "asks | profiles",
    "cli | lifecycle",
    "host | store | config",
    "background | clock | files | limits | listeners",
    "api | relay",
    "git_variables | plurals",
]


def main() -> int:
    folders = [*Path("plugins").glob("zero_*"), *Path("providers").glob("zero_*")]
    plugins = sorted(folder.name for folder in folders if (folder / "__init__.py").exists())
    parts = {path.stem for path in Path("zero_hub").iterdir()}
    private = [f"zero_hub.{part}" for part in parts - {"api", "py", "__init__", "__pycache__"}]
    contracts = f"""
[tool.importlinter]
root_packages = {["zero_hub", *plugins]}
exclude_type_checking_imports = true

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
        return lint_imports(config_filename=config.name, no_logo=True)


sys.exit(main())
