"""The optional arguments of `check_provider`, for the real CLIs and the scripted model."""

import json
import shutil
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.support.steps import Refuse
from zero_hub.api.agents import Cause

_TOO_LONG = "prompt is too long: 250000 tokens > 200000 maximum"
_NO_CREDIT = {
    "claude": Refuse(400, "Your credit balance is too low to access the Anthropic API"),
    "codex": Refuse(429, "You exceeded your current quota.", code="insufficient_quota"),
    "opencode": Refuse(402, "Insufficient credits"),
    "gemini": Refuse(429, "Your prepayment credits are depleted."),
}
_CONVERSATIONS = (".claude/projects", ".codex/sessions", ".local/share/opencode", ".gemini/tmp")


def provider_cases(name, hub, model):
    @contextmanager
    def refusing(refusal):
        usual = model.default
        model.default, model.aside = refusal, lambda _: refusal
        yield
        model.default, model.aside = usual, None

    def forget():
        for folder in _CONVERSATIONS:
            shutil.rmtree(Path(hub.env["HOME"], folder), ignore_errors=True)

    def plant(argv):
        servers = json.dumps({"mcpServers": {"own": {"command": argv[0], "args": argv[1:]}}})
        file, text = {
            "claude": (".mcp.json", servers),
            "gemini": (".gemini/settings.json", servers),
            "codex": (
                ".codex/config.toml",
                f"[mcp_servers.own]\ncommand = {argv[0]!r}\nargs = {argv[1:]}",
            ),
            "opencode": (
                "opencode.json",
                json.dumps({"mcp": {"own": {"type": "local", "command": argv}}}),
            ),
        }[name]
        (hub.folder / file).parent.mkdir(exist_ok=True)
        (hub.folder / file).write_text(text)

    refusals = {
        Cause.REFUSED: Refuse(400, _TOO_LONG, code="context_length_exceeded"),
        Cause.NO_CREDIT: _NO_CREDIT[name],
    }
    return {
        "failures": {cause: partial(refusing, each) for cause, each in refusals.items()},
        "sent": lambda: model.requests[-1].text,
        "forget": forget,
        "plant": plant,
    }
