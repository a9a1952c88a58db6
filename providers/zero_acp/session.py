"""The handshake with an agent, what it offers, and the requests that set its session up."""

import contextlib
from dataclasses import dataclass, field
from importlib.metadata import version

from zero_hub.api import InvalidInput, JsonRpcClient, JsonRpcError, Permission, one_line
from zero_hub.api.agents import Capabilities, Json, Launch, Model

AUTH_REQUIRED = -32000
_PROTOCOL = 1
# A mode's name proves little. `default` is known to ask only where one of these is there to stop
# the asking, as in Gemini CLI and the adapter for Claude Code.
_NEVER_ASK = {"yolo", "bypassPermissions"}
_ASKS = "default"


@dataclass(frozen=True)
class Setting:
    """A choice that a session offers. `option` is None in the forms older than `configOptions`."""

    option: str | None = None
    current: str = ""
    choices: dict[str, str] = field(default_factory=dict)


@dataclass
class Offer:
    """What an agent said of itself in `initialize`, and of its session since."""

    name: str
    hello: Json
    session: Json = field(default_factory=dict)

    @property
    def version(self) -> str:
        return str((self.hello.get("agentInfo") or {}).get("version") or "")

    def can(self, *path: str) -> bool:
        """Whether it has a capability, which the protocol marks with `true` or with any object."""
        found = self.hello.get("agentCapabilities")
        for key in path:
            found = found.get(key) if isinstance(found, dict) else None
        return found is True or isinstance(found, dict)

    def setting(self, category: str) -> Setting:
        for each in self.session.get("configOptions") or ():
            if each.get("category") == category and each.get("type") == "select":
                flat = [one for group in each["options"] for one in group.get("options", [group])]
                names = {one["value"]: one["name"] for one in flat}
                return Setting(each["id"], each["currentValue"], names)
        older, word = self.session.get(f"{category}s") or {}, category.title()
        listed = older.get(f"available{word}s") or ()
        names = {one.get("id") or one["modelId"]: one["name"] for one in listed}
        return Setting(None, older.get(f"current{word}Id", ""), names)

    @property
    def asking_mode(self) -> str | None:
        """The mode in which it asks before edits and commands, so that Zero can enforce a level."""
        modes = self.setting("mode").choices
        return _ASKS if _ASKS in modes and not _NEVER_ASK.isdisjoint(modes) else None

    def capabilities(self) -> Capabilities:
        levels = tuple(Permission) if self.asking_mode else (Permission.UNRESTRICTED,)
        return Capabilities(levels, forks=self.can("sessionCapabilities", "fork"))

    def models(self) -> list[Model]:
        models, efforts = self.setting("model"), self.setting("thought_level")
        return [
            # The session tells only of its present model's efforts.
            Model(key, name, tuple(efforts.choices) if usual else (), usual)
            for key, name in models.choices.items()
            for usual in [key == models.current]
        ]

    def permission_note(self, permission: Permission) -> str:
        if not self.asking_mode:
            return f"Zero cannot map the modes of {self.name}, so the task is unrestricted."
        if permission is Permission.AUTO:
            return f"{self.name} has no auto mode, so commands ask, as with `accept-edits`."
        return ""

    def summary(self) -> str:
        said = f"{self.name} {self.version}".strip() + ", over ACP"
        if not self.asking_mode:
            said += "; Zero cannot map its modes, so its tasks are unrestricted"
        if not (self.can("loadSession") or self.can("sessionCapabilities", "resume")):
            said += "; it cannot resume, so each start is a new conversation with the history"
        return said


def allows_all(launch: Launch) -> bool:
    """Only a run for a title or a summary has a profile's rules, and they deny every tool."""
    return launch.permission is Permission.UNRESTRICTED and not launch.profile.layers


async def greet(rpc: JsonRpcClient, command: str) -> Offer:
    """Zero lends it no files or terminals, so the agent uses its own tools."""
    us = {"name": "zero-hub", "title": "Zero Hub", "version": version("zero-hub")}
    hello = await rpc.call(
        "initialize", {"protocolVersion": _PROTOCOL, "clientCapabilities": {}, "clientInfo": us}
    )
    info = hello.get("agentInfo") or {}
    name = one_line(str(info.get("title") or info.get("name") or command), 60)
    if (spoken := hello.get("protocolVersion")) != _PROTOCOL:
        raise InvalidInput(f"{name} speaks version {spoken} of ACP, and Zero speaks {_PROTOCOL}.")
    return Offer(name, hello)


class AcpSession:
    def __init__(self, rpc: JsonRpcClient, offer: Offer) -> None:
        self.offer = offer
        self.id = ""
        self.mode = ""
        """The mode that Zero keeps it in. Empty if its modes cannot be mapped."""
        self._rpc = rpc

    async def open(self, launch: Launch, place: Json) -> str | None:
        """Resume, copy or begin a conversation. Return the id of the one that it continues."""
        if (earlier := launch.session or launch.fork) and (method := self._way_back(launch)):
            try:
                self.offer.session = await self._rpc.call(method, place | {"sessionId": earlier})
            except JsonRpcError as error:
                if error.error.get("code") == AUTH_REQUIRED:
                    raise
            else:
                self.id = launch.session or self.offer.session["sessionId"]
                return earlier
        self.offer.session = await self._rpc.call("session/new", place)
        self.id = self.offer.session["sessionId"]
        return None

    async def configure(self, launch: Launch) -> None:
        if not self.offer.asking_mode and launch.permission is not Permission.UNRESTRICTED:
            raise InvalidInput(
                f"Zero cannot map the modes of {self.offer.name}, so it cannot enforce "
                f"`{launch.permission}` permissions.",
                "Send the task a message with `--permissions unrestricted`, or use another agent.",
            )
        self.mode = self.offer.asking_mode or ""
        if self.mode and allows_all(launch):
            # Gemini runs no subagents while it asks. If it refuses this mode, we allow each call.
            with contextlib.suppress(InvalidInput):
                unasked = min(_NEVER_ASK.intersection(self.offer.setting("mode").choices))
                await self._choose("mode", "mode", unasked)
                self.mode = unasked
        await self.keep_mode()
        if launch.model:
            await self._choose("model", "model", launch.model)
        if launch.effort:
            await self._choose("thought_level", "effort", launch.effort)

    async def keep_mode(self) -> None:
        if self.mode:
            await self._choose("mode", "mode", self.mode)

    def _way_back(self, launch: Launch) -> str | None:
        verb = "resume" if launch.session else "fork"
        if self.offer.can("sessionCapabilities", verb):
            return f"session/{verb}"
        return "session/load" if launch.session and self.offer.can("loadSession") else None

    async def _choose(self, category: str, word: str, value: str) -> None:
        setting, name = self.offer.setting(category), self.offer.name
        if not setting.choices:
            raise InvalidInput(f"{name} offers no choice of {word}.", f"Leave out --{word}.")
        if setting.option:
            method, params = "set_config_option", {"configId": setting.option, "value": value}
        else:
            method, params = f"set_{category}", {f"{category}Id": value}
        try:
            reply = await self._rpc.call(f"session/{method}", {"sessionId": self.id, **params})
        except JsonRpcError as error:
            known = one_line(", ".join(setting.choices), 400)
            why = f"{name} refused the {word} {value!r}: {error.error.get('message')}"
            raise InvalidInput(why, f"It has {known}.") from None
        self.offer.session |= reply
