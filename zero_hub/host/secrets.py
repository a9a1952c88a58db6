"""The hub's tokens, and keeping them and the agents' secrets out of everything else."""

import base64
import json
import os
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

import msgspec

from zero_hub.api import Secret, ZeroError
from zero_hub.files import replace_file

_SHORTEST_TOKEN = 8  # anything shorter would also blank out ordinary words
# No hub stores the tokens that `zero hub pair` makes, so they are recognised by their shape.
_PAIRING = re.compile("zt_[0-9a-f]{64}")
_SECRET_NAME = re.compile("(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE)S?(?![A-Z])", re.IGNORECASE)
_ABOUT_A_SECRET = re.compile(
    r"_(FILE|PATH|DIR|NAME|TYPE)$|^GIT_CONFIG_KEY_|MAX_\w*TOKENS$", re.IGNORECASE
)
_LINE_BREAK = re.compile(r"\r\n|\n|\\n")
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
# Blanking what a development database is given would garble every message that has the word.
_STOCK_VALUES = frozenset(("postgres", "password", "changeme", "development", "disabled"))


def secrets_in(env: Mapping[str, str]) -> list[str]:
    """The values of variables that are named like secrets, and the passwords in addresses."""
    found = []
    for name, value in env.items():
        is_named_so = _SECRET_NAME.search(name) and not _ABOUT_A_SECRET.search(name)
        if is_named_so and not (value.startswith("/") and os.path.exists(value)):
            found.append(value)
        for password in _PASSWORD_IN_URL.findall(value):
            found += dict.fromkeys([password, unquote(password)])
    return [value for value in found if value.lower() not in _STOCK_VALUES]


def _spellings(token: str) -> set[str]:
    """A token as it is, and as addresses, JSON, hex and base64 write it."""
    raw = token.encode(errors="surrogateescape")
    escaped = {json.dumps(token, ensure_ascii=only)[1:-1] for only in (True, False)}
    found = {token, quote(raw), quote(raw, safe=""), quote_plus(raw), raw.hex(), *escaped}
    found |= {each.replace("/", "\\/") for each in escaped}
    # Base64 depends on how many bytes come first, and a character at each end on the neighbours.
    for before, mixed in enumerate((0, 2, 3)):
        end = (before + len(raw)) * 4 // 3
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            found.add(encode(bytes(before) + raw).decode()[mixed:end])
    return found


class Secrets:
    def __init__(self, path: Path, declared: Mapping[str, Secret], env: Mapping[str, str]) -> None:
        self._path = path
        self._declared = declared
        self._env = env
        self._stored = self._read()
        self._tokens: tuple[str, ...] = ()
        # Entry points are read without importing a plugin, so these hold even if it is broken.
        always = {"ZERO_TOKEN", *entry_points(group="zero_hub.secrets").names}
        variables = [name for secret in declared.values() for name in secret.variables]
        for token in [*self._stored.values(), *map(env.get, [*variables, *always])]:
            self.conceal(token or "")
        self._withheld = always.union(
            *(secret.variables for secret in declared.values() if not secret.agents_need_it)
        )
        self.open_env = self.for_agents(env)
        """The hub's environment without its tokens."""

    def for_agents(self, env: Mapping[str, str]) -> dict[str, str]:
        """These variables without the hub's tokens. Their secrets are blanked from now on."""
        self.conceal_variables(env)
        return {name: value for name, value in env.items() if name not in self._withheld}

    def conceal_variables(self, env: Mapping[str, str]) -> None:
        for secret in secrets_in(env):
            self.conceal(secret)

    def get(self, name: str) -> str | None:
        variable = self.variable(name)
        return self._env[variable].strip() if variable else self._stored.get(name)

    def variable(self, name: str, env: Mapping[str, str] | None = None) -> str | None:
        """The variable that gives this token, in the hub's environment or another."""
        secret = self._declared.get(name)
        values = self._env if env is None else env
        return next((v for v in secret.variables if values.get(v)), None) if secret else None

    def lacking(self, env: Mapping[str, str], wanted: Iterable[Secret]) -> list[str]:
        """A line for each token that a caller's environment has and the hub does not."""
        return [
            f"This shell has {variable}, which the hub lacks, as it started elsewhere. "
            f"Give it with `echo ${variable} | zero auth {secret.name}`."
            for secret in wanted
            if (variable := self.variable(secret.name, env)) and not self.get(secret.name)
        ]

    def store(self, name: str, token: str | None) -> None:
        stored = {key: value for key, value in self._stored.items() if key != name}
        if token:
            self.conceal(token)
            stored[name] = token
        replace_file(self._path, msgspec.json.encode(stored))
        self._stored = stored

    def conceal(self, token: str) -> None:
        token = token.strip()
        if len(token) >= _SHORTEST_TOKEN and token not in self._tokens:
            self._tokens = tuple(sorted({*self._tokens, *_spellings(token)}, key=len, reverse=True))

    def redact(self, text: str) -> str:
        joined = _LINE_BREAK.sub("", text)  # Tools wrap base64 and hex.
        wraps = len(joined) < len(text)
        for token in self._tokens:
            text = text.replace(token, "[token]")
            if wraps and token in joined:
                broken = f"(?:{_LINE_BREAK.pattern})?".join(map(re.escape, token))
                text = re.sub(broken, "[token]", text)
        return _PAIRING.sub("[token]", text)

    def _read(self) -> dict[str, str]:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=dict[str, str])
        except FileNotFoundError:
            return {}
        except msgspec.DecodeError:
            raise ZeroError(
                f"{self._path} is damaged.", "Remove it, then store the tokens with `zero auth`."
            ) from None
