"""Reads a user's NKey seed, and its JWT if any, from a file that NATS's own tools wrote."""

import re
from dataclasses import dataclass
from pathlib import Path

from nats.aio.client import RawCredentials

from zero_hub.api import Trouble

_SEED = re.compile(r"\bSU[A-Z2-7]{56}\b")
_JWT = re.compile(r"\beyJ[\w-]+\.[\w-]+\.[\w-]+", re.ASCII)
_MOST_CHARACTERS = 1 << 16


@dataclass(frozen=True, repr=False)
class NatsCredentials:
    seed: str | None = None
    jwt: str | None = None

    @property
    def file(self) -> RawCredentials | None:
        """Written afresh, as nats-py misreads CRLF, and never returns from a file with no JWT."""
        text = f"BEGIN NATS USER JWT\n{self.jwt}\nBEGIN USER NKEY SEED\n{self.seed}\n"
        return RawCredentials(text) if self.jwt else None


def read(path: str | None) -> NatsCredentials:
    if path is None:
        return NatsCredentials()
    remedy = "`nats.credentials` names a user's .creds file, or a file with a user's NKey seed."
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_MOST_CHARACTERS)
    except OSError as error:
        raise Trouble(f"Cannot read {path}: {error.strerror}.", remedy) from None
    seed, jwt = _SEED.search(text), _JWT.search(text)
    if seed is None:
        raise Trouble(f"{path} has no user's seed.", remedy)
    return NatsCredentials(seed[0], jwt[0] if jwt else None)
