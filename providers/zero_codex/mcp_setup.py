"""Zero's MCP server in the person's `config.toml`."""

import re
import tomllib
from typing import cast

import tomlkit
from tomlkit.items import InlineTable, Table

from zero_hub.api.agents import LONGEST_WAIT_SECONDS, Json, Program, ServerEntry

# With the line end before it, which `added` put there.
_HEADER = re.compile(
    r"(?:\r?\n|\A)\[mcp_servers\.zero(?:\.[\w.-]+)?\][ \t]*(?:\r?\n\Z|(?=\r?\n)|\Z)"
)


class CodexServerEntry(ServerEntry):
    def __init__(self, program: Program, server: Program) -> None:
        file = program.folder("CODEX_HOME", ".codex") / "config.toml"
        super().__init__([file], server.command, server.env)

    def program(self, text: str) -> object:
        match tomllib.loads(text):
            case {"mcp_servers": {"zero": {"command": command}}}:
                return command
            case {"mcp_servers": {"zero": other}}:
                return other
        return None

    def added(self, text: str) -> str:
        document = tomlkit.parse(text)
        if isinstance(servers := document.get("mcp_servers"), InlineTable):
            servers["zero"] = _inline(self._entry())  # no table can be added to an inline one
            return document.as_string()
        table = "\n" + tomlkit.dumps({"mcp_servers": {"zero": self._entry()}})
        return text + (table.replace("\n", "\r\n") if "\r\n" in text else table)

    def removed(self, text: str) -> str:
        document = tomlkit.parse(text)
        _clear(cast(Json, document["mcp_servers"])["zero"])
        # Deleting a table would take the comments below it, which are about the next one.
        bare = _HEADER.sub("", document.as_string())
        if self.program(bare) is None:
            return bare
        del cast(Json, document["mcp_servers"])["zero"]
        return document.as_string()

    def _entry(self) -> Json:
        return {
            "command": self.command[0],
            "args": self.command[1:],
            "env": _inline(self.env),
            "tool_timeout_sec": LONGEST_WAIT_SECONDS,
            "omit_tools_from": ["code_mode", "deferred"],
        }


def _inline(values: Json) -> InlineTable:
    table = tomlkit.inline_table()
    table.update(values)
    return table


def _clear(table: Json) -> None:
    for key in list(table):
        if isinstance(table[key], Table):
            _clear(table[key])
        else:
            del table[key]
