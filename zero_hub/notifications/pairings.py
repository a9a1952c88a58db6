"""Who may answer on each channel, the codes that pair them, and the values of their buttons."""

import hmac
from secrets import token_hex

import msgspec
from msgspec.structs import replace

from zero_hub.clock import Changes, Clock, Signal
from zero_hub.host.secrets import Secrets
from zero_hub.notifications.routes import Route, Routes
from zero_hub.store.database import Store
from zero_hub.store.records import Records, new_id

CODE_SECONDS = 600
_REMEMBERED_MESSAGES = 500


class Credentials(msgspec.Struct, frozen=True):
    """Kept with the tokens, so that no backup holds it, or brings back what was revoked."""

    address: str = ""
    anonymous: bool = False
    """Whether the address is all that someone needs in order to answer."""
    allow_commands: bool = True
    options: dict[str, str] = {}
    signing_key: str = ""
    code: str = ""
    code_expires: float = 0


class ChannelProgress(msgspec.Struct, frozen=True):
    cursor: str = ""
    seen: tuple[str, ...] = ()
    """The keys of the latest typed messages."""
    summary_at: float = 0
    """When it was paired, or last sent a summary."""


class Pairings:
    def __init__(
        self, store: Store, clock: Clock, changes: Changes, secrets: Secrets, routes: Routes
    ) -> None:
        self.changed = Signal(clock)
        self.progress = Records(store, "channels", ChannelProgress)
        self._clock = clock
        self._changes = changes
        self._secrets = secrets
        self._routes = routes
        self._held: dict[str, Credentials] = {}
        for route in routes.channels():
            if stored := secrets.get(_token_name(route.name)):
                self._hold(route.name, msgspec.json.decode(stored, type=Credentials))

    def get(self, name: str) -> Credentials | None:
        """None unless the channel is paired, or has a code that is still good."""
        held = self._held.get(name)
        return held if held and (held.address or held.code_expires > self._clock.now()) else None

    def address(self, name: str) -> str:
        return self._held[name].address if name in self._held else ""

    def paired(self) -> list[Route]:
        return [route for route in self._routes.channels() if self.address(route.name)]

    def in_use(self) -> bool:
        return any(map(self.get, self._held))

    def is_paired(self, name: str, sender: str) -> bool:
        return _same(self.address(name), sender)

    def new_code(self, name: str) -> str:
        """Whoever is paired stays so until the code is used."""
        code, expires = new_id("", length=12), self._clock.now() + CODE_SECONDS
        self.record(name, cursor="")  # it may be another bot's
        self._save(name, replace(self.get(name) or Credentials(), code=code, code_expires=expires))
        return code

    def is_code(self, name: str, text: str) -> bool:
        held = self.get(name)
        typed = text.strip().lower().removeprefix("/start").strip(" `")
        return (
            held is not None and held.code_expires > self._clock.now() and _same(held.code, typed)
        )

    def pair(self, name: str, credentials: Credentials) -> None:
        """A new signing key makes every earlier button void."""
        self.record(name, seen=(), summary_at=self._clock.now())
        self._save(name, replace(credentials, signing_key=token_hex(32)))

    def amend(self, name: str, credentials: Credentials) -> None:
        """Change a pairing's options. The buttons that are on the phone stay good."""
        self._save(name, replace(credentials, signing_key=self._held[name].signing_key))

    def revoke(self, name: str) -> None:
        self._save(name, None)
        self.progress.remove(name)

    def progress_of(self, name: str) -> ChannelProgress:
        return self.progress.get(name) or ChannelProgress()

    def record(self, name: str, **changes: object) -> None:
        self.progress.put(name, replace(self.progress_of(name), **changes))

    def remember(self, name: str, key: str) -> None:
        self.record(name, seen=(*self.progress_of(name).seen[1 - _REMEMBERED_MESSAGES :], key))

    def button_value(self, name: str, entry: str, choice: str) -> str:
        """Signed, so that the store holds nothing with which to answer."""
        key, signed = self._held[name].signing_key, f"{entry}-{choice}"
        digest = hmac.digest(key.encode(), signed.encode(errors="replace"), "sha256")
        return f"{signed}-{digest[:16].hex()}"

    def read_button(self, name: str, value: str) -> tuple[str, str] | None:
        """The entry and the choice, if this hub made the value for the present pairing."""
        entry, choice, *_ = [*value.split("-"), ""]
        return (entry, choice) if _same(self.button_value(name, entry, choice), value) else None

    def _save(self, name: str, credentials: Credentials | None) -> None:
        stored = msgspec.json.encode(credentials).decode() if credentials else None
        self._secrets.store(_token_name(name), stored)
        self._held.pop(name, None)
        if credentials:
            self._hold(name, credentials)
        self.changed.fire()
        self._changes.fire()

    def _hold(self, name: str, credentials: Credentials) -> None:
        self._held[name] = credentials
        self._secrets.conceal(credentials.code)
        if credentials.anonymous:
            self._secrets.conceal(credentials.address)


def _token_name(name: str) -> str:
    return f"phone {name}"


def _same(secret: str, given: str) -> bool:
    return bool(secret) and hmac.compare_digest(secret.encode(), given.encode(errors="replace"))
