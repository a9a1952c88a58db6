"""Other computers: which are paired with this one, and which one a call is for."""

import os

from zero_hub.relay.connection import INVALID, RelayError
from zero_hub.relay.home import Home

LOCAL = "local"
"""The name of this computer."""
DEFAULT_PORT = 7433
COMPUTER, URL, TOKEN = "ZERO_COMPUTER", "ZERO_WS_URL", "ZERO_TOKEN"
_VARIABLES = {"--computer": COMPUTER, "--ws-url": URL, "--token": TOKEN}
_PIN_MARK = ".sha256-"


def is_loopback(host: str) -> bool:
    import ipaddress

    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def pinned(secret: str, fingerprint: str) -> str:
    """A token that also tells its holder which certificate to expect."""
    return secret + _PIN_MARK + fingerprint


class Computer:
    """Another machine's hub. An address or a token that cannot be used is a `RelayError`."""

    def __init__(self, name: str, url: str, token: str) -> None:
        from urllib.parse import urlsplit

        url, self.token = url.strip(), token.strip("\ufeff \t\r\n'\"")
        try:
            parts = urlsplit(url if "://" in url else f"wss://{url}")
            host = parts.hostname or ""
            self.host = host if host.isascii() else host.encode("idna").decode()  # a slow import
            self.port = parts.port or DEFAULT_PORT
            named = all(0 < len(label) < 64 for label in host.removesuffix(".").split("."))
            usable = parts.scheme in ("ws", "wss") and named and _is_word(parts.geturl())
        except ValueError:
            usable = False
        if not usable or parts.username is not None or parts.query or parts.fragment:
            # It is not repeated, as it may be a token in the wrong place.
            raise _invalid("That is not a hub's address. Give one like wss://HOST:7433.")
        self.secure = parts.scheme == "wss"
        self.address = f"[{self.host}]" if ":" in self.host else self.host
        self.url = f"{parts.scheme}://{self.address}:{self.port}{parts.path.rstrip('/')}"
        self.name = name or self.url
        if not (self.secure or is_loopback(self.host)):
            raise _invalid(
                f"{self.url} would carry the token and your messages unencrypted. "
                "Use wss://; ws:// is only for this machine's own addresses."
            )
        self.secret, mark, self.fingerprint = self.token.partition(_PIN_MARK)
        whole = not mark or len(self.fingerprint) == 64
        if not (self.secret and whole and _is_word(self.token) and len(self.token) < 1000):
            raise _invalid("That is not a whole token. Give the one that `zero hub pair` printed.")


class PairedComputers:
    """The paired computers, in a file that only its owner can read."""

    def __init__(self, home: Home) -> None:
        self.path = home.data + "/computers.json"

    def read(self) -> dict[str, Computer]:
        import json

        try:
            with open(self.path, encoding="utf-8-sig") as file:
                if os.fstat(file.fileno()).st_mode & 0o077:
                    raise _invalid(f"Others can read {self.path}. Run `chmod 600` on it.")
                stored = json.load(file)
            return {name: Computer(name, it["url"], it["token"]) for name, it in stored.items()}
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise _invalid(f"Cannot read {self.path}: {error.strerror}.") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise _invalid(f"{self.path} is damaged. Remove it, and pair again.") from None

    def find(self, name: str) -> Computer:
        known = self.read()
        if name not in known:
            choices = f"Choose from {', '.join([LOCAL, *known])}. " if known else ""
            raise RelayError(
                "not_found",
                f"There is no computer {name[:60]!r}. {choices}`zero computer add` pairs one.",
                INVALID,
            )
        return known[name]


def split_options(argv: list[str]) -> tuple[list[str], dict[str, str]]:
    """Take out the options that choose a computer, and give their values by variable name."""
    kept, given = [], {}
    rest = iter(argv)
    for word in rest:
        option, equals, value = word.partition("=")
        if word == "--":
            kept += [word, *rest]
        elif option in _VARIABLES:
            given[_VARIABLES[option]] = value if equals else next(rest, "")
            if not given[_VARIABLES[option]]:
                raise _invalid(f"{option} needs a value.")
        else:
            kept.append(word)
    return kept, given


def with_choice(env: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    """Options outrank variables, and a token in a variable never goes to a named computer."""
    outranked = (URL, TOKEN) if COMPUTER in given else (COMPUTER,) if URL in given else ()
    return {name: value for name, value in env.items() if name not in outranked} | given


def chosen(env: dict[str, str], *, token_typed: bool = False) -> Computer | None:
    """The computer that the variables name, or None for this one."""
    name, url, token = (env.get(variable, "") for variable in (COMPUTER, URL, TOKEN))
    if token_typed and not url:
        raise _invalid("--token goes with --ws-url. A paired computer has its own token.")
    if url and token:
        return Computer(name, url, token)
    if name and name != LOCAL:
        paired = PairedComputers(Home.of(env)).find(name)
        return Computer(name, url, paired.token) if url else paired
    if url:
        raise _invalid("An address needs a token. Set ZERO_TOKEN, or give --token.")
    return None


def _is_word(text: str) -> bool:
    return text.isascii() and text.isprintable() and " " not in text


def _invalid(message: str) -> RelayError:
    return RelayError("invalid_input", message, INVALID)
