"""Where Gemini CLI says more than the protocol, or says it in its own way."""

from collections.abc import Mapping
from dataclasses import replace

from zero_acp import trust
from zero_acp.agent import AcpAgent
from zero_acp.session import Offer
from zero_hub.api.agents import (
    Ending,
    Json,
    Launch,
    Outcome,
    Prompt,
    Said,
    hook_blocked,
    require_version,
)

LOWEST = "0.72.0"
_MODE_UPDATE = "[MODE_UPDATE] "
_HANDED_OVER = ".context/files/"
_USE_THE_SHELL = (
    f"[zero] Git ignores {_HANDED_OVER}, so read_file and grep_search do not see what is there. "
    "Use `grep` and `sed -n` in the shell."
)


class GeminiAgent(AcpAgent):
    arguments = ("--acp",)
    sign_in = "Run `gemini` and sign in, or set GEMINI_API_KEY."
    _updated = False

    @classmethod
    def environment(cls, launch: Launch) -> Mapping[str, str]:
        """The variable holds for this process only, and Gemini records nothing of it."""
        return {trust.GEMINI_TRUST: "true" if trust.gemini_may_load(launch) else "false"}

    @classmethod
    def accept(cls, offer: Offer) -> Offer:
        require_version(
            offer.name, offer.version, LOWEST, "Run `npm install -g @google/gemini-cli`."
        )
        return offer

    def shows_server_instructions(self) -> bool:
        return trust.gemini_may_load(self.launch)

    def normalized(self, call: Json) -> Json:
        if mcp := call.get("_meta", {}).get("gemini-cli", {}).get("mcp"):
            return call | {"name": f"mcp__{mcp['server_name']}__{mcp['tool_name']}"}
        if call.get("kind") == "execute":
            call = call | {"rawInput": {"command": call.get("title")}}
        # A call's id begins with its tool's name.
        return call | {"name": call["toolCallId"].partition("__")[0]}

    async def begin(self, prompt: Prompt, preface: str) -> None:
        if _HANDED_OVER in prompt.text:
            prompt = replace(prompt, text=f"{prompt.text}\n\n{_USE_THE_SHELL}")
        await super().begin(prompt, preface)

    async def compact(self) -> bool:
        text = "Gemini CLI compacts by itself, and has no command for it over ACP."
        self.host.report(Said(text))
        self.end(Outcome(Ending.COMPLETED, text))
        return True

    async def prompt(self, blocks: list[Json]) -> Outcome:
        """When a hook blocks a prompt, the only sign is a turn that ends with no update at all."""
        self._updated = False
        outcome = await super().prompt(blocks)
        if outcome.ending is Ending.COMPLETED and not self._updated:
            return hook_blocked(self.child.name, "It does not give the hook's reason over ACP.")
        return outcome

    def on_update(self, update: Json) -> None:
        kind, content = update["sessionUpdate"], update.get("content")
        text = content.get("text", "") if isinstance(content, dict) else ""
        if kind != "available_commands_update" and not text.startswith(_MODE_UPDATE):
            self._updated = True
        if kind == "agent_thought_chunk" and text.startswith("[Retry "):
            self.stall(f"Gemini CLI cannot reach its model: {text}")
        elif kind == "agent_message_chunk" and text.startswith(_MODE_UPDATE):
            mode = text.removeprefix(_MODE_UPDATE)
            super().on_update({"sessionUpdate": "current_mode_update", "currentModeId": mode})
        else:
            if update.get("_meta", {}).get("reset"):  # it begins its answer again
                self.draft = ""
            super().on_update(update)
