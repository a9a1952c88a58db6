"""Zero's MCP server in the person's `opencode.json` or `opencode.jsonc`."""

from zero_hub.api.agents import LONGEST_WAIT_SECONDS, Program, ServerEntry
from zero_opencode import jsonc


class OpenCodeServerEntry(ServerEntry):
    def __init__(self, program: Program, server: Program) -> None:
        folder = program.folder("XDG_CONFIG_HOME", ".config") / "opencode"
        files = [folder / "opencode.json", folder / "opencode.jsonc"]
        super().__init__(files, server.command, server.env)

    def program(self, text: str) -> object:
        settings = jsonc.load(text if text.strip() else "{}")
        if not isinstance(settings, dict) or not isinstance(settings.get("mcp", {}), dict):
            raise ValueError("it and its `mcp` have to be objects")
        match settings:
            case {"mcp": {"zero": {"command": [command, *_]}}}:
                return command
        return "" if "zero" in settings.get("mcp", {}) else None

    def added(self, text: str) -> str:
        text = text if text.strip() else "{}" + text
        entry = {
            "type": "local",
            "command": self.command,
            "environment": self.env,
            "timeout": LONGEST_WAIT_SECONDS * 1000,
        }
        root = jsonc.root(text)
        if servers := jsonc.members(text, root).get("mcp"):
            return jsonc.with_member(text, servers.value, "zero", entry)
        return jsonc.with_member(text, root, "mcp", {"zero": entry})

    def removed(self, text: str) -> str:
        root = jsonc.root(text)
        servers = jsonc.members(text, root)["mcp"]
        inner = jsonc.members(text, servers.value)
        zero = inner["zero"]
        if (zero.start, zero.end) == (servers.value + 1, servers.end - 1):  # as `added` wrote it
            return jsonc.without_member(text, root, "mcp")
        return jsonc.without_member(text, servers.value, "zero")
