"""Which certificates to trust and which proxy to use, the same for every client."""

import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from zero_hub.api.errors import Trouble

if TYPE_CHECKING:
    from ssl import SSLContext

_PROXY_KINDS = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")


def new_tls_context() -> "SSLContext":
    """A client's TLS context that trusts the system's store, `SSL_CERT_FILE` and `SSL_CERT_DIR`."""
    import ssl

    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    named = ssl.get_default_verify_paths()
    file = named.cafile if os.environ.get(named.openssl_cafile_env) else None
    folder = named.capath if os.environ.get(named.openssl_capath_env) else None
    if file or folder:  # on macOS the store does not read these variables
        context.load_verify_locations(file, folder)
    return context


def connection_remedy(error: Exception) -> str:
    """What to do about a connection that failed with this error."""
    if "certificate" in str(error).lower():
        return "If you trust its authority, add that to the system's certificate store."
    return "Check the network."


def proxy_for(url: str) -> str | None:
    """The URL of the proxy for an address, from the variables as curl reads them. Else None.

    `zero_hub.api.transports` makes httpx transports that take it, even for SOCKS4.
    """
    from urllib.request import getproxies

    target, variables = urlsplit(url), getproxies()
    scheme = {"ws": "http", "wss": "https"}.get(target.scheme, target.scheme)
    name = scheme if scheme in variables else "all"
    exempt = variables.get("no", "").lower().replace(",", " ").split()
    if name not in variables or any(_exempts(each, target.hostname or "", url) for each in exempt):
        return None
    given = variables[name].strip()
    try:
        proxy = urlsplit(given if "://" in given else f"http://{given}")
        kind, port = proxy.scheme, proxy.port
        if kind not in _PROXY_KINDS or not proxy.hostname:
            raise ValueError
    except ValueError:
        raise Trouble(  # its value may hold a password
            f"{name.upper()}_PROXY does not name a proxy that Zero Hub can use.",
            "Give an http://, https://, socks4:// or socks5:// address, and restart the hub.",
        ) from None
    usual_port = 443 if kind == "https" else 1080  # as in curl
    place = proxy.netloc if port else f"{proxy.netloc.rstrip(':')}:{usual_port}"
    return f"{kind}://{place}"


def _exempts(entry: str, host: str, url: str) -> bool:
    """Whether an entry of `NO_PROXY` covers a host: as a name, a domain, an address or a range."""
    from ipaddress import ip_address, ip_network

    if entry in ("*", urlsplit(url).netloc.lower()):
        return True
    try:
        address = ip_address(host)
    except ValueError:
        return f".{host.rstrip('.')}".endswith(f".{entry.strip('*.')}")
    try:
        return address in ip_network(entry.replace("[", "").replace("]", ""), strict=False)
    except ValueError:
        return False
