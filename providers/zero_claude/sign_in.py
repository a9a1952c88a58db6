"""Which account Claude Code pays with, read from its files.

A Claude Code that exits while it renews a subscriber's token may lose the new one, which signs them
out. So no brief run of ours may see that token.
"""

from pathlib import Path

from zero_hub.api.agents import Json, Program, json_object

_KEY = "ANTHROPIC_API_KEY"
_KEY_END = 20  # Claude Code remembers a key by this many of its last characters
_AHEAD_OF_A_SUBSCRIPTION = (
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
    "ANTHROPIC_AUTH_TOKEN",
    _KEY,
    "apiKeyHelper",
    "CLAUDE_CODE_OAUTH_TOKEN",
)


def without_declined_key(program: Program) -> dict[str, str]:
    """Variables to add. Outside a terminal, Claude Code uses even a key that was declined."""
    declined = (saved_state(program).get("customApiKeyResponses") or {}).get("rejected") or ()
    return {_KEY: ""} if program.env.get(_KEY, "").strip()[-_KEY_END:] in declined else {}


def is_stored(program: Program) -> bool:
    """Whether it has a sign-in that it may renew. On macOS the token itself is in the keychain."""
    token = _read(program, ".credentials.json").get("claudeAiOauth")
    return bool(token or saved_state(program).get("oauthAccount"))


def hidden_from(program: Program) -> Program:
    """Claude Code for a brief run. With `--bare` it does not use the stored sign-in."""
    return Program((*program.command, "--bare"), program.env) if is_stored(program) else program


def payer(program: Program) -> str:
    """Who pays when there is a stored sign-in."""
    settings = _read(program, "settings.json")
    given = {**program.env, **(settings.get("env") or {}), **settings}
    email = (saved_state(program).get("oauthAccount") or {}).get("emailAddress")
    account = f"your Claude account ({email})" if email else "your Claude account"
    ahead = next((n for n in _AHEAD_OF_A_SUBSCRIPTION if given.get(n, "") not in ("", "0")), "")
    return f"{ahead} pays, ahead of {account}" if ahead else f"{account} pays"


def settings_folder(program: Program) -> Path:
    return program.folder("CLAUDE_CONFIG_DIR", ".claude")


def saved_state(program: Program) -> Json:
    """What Claude Code remembers of the person's account and choices."""
    return _object_in(program.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json")


def _read(program: Program, name: str) -> Json:
    return _object_in(settings_folder(program) / name)


def _object_in(path: Path) -> Json:
    try:
        return json_object(path.read_bytes()) or {}
    except OSError:
        return {}
