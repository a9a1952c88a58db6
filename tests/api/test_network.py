import asyncio
import ssl
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.answering import Answering
from tests.support.proxy import Proxy
from tests.support.slack import APP_TOKEN, TOKEN, Slack
from zero_github.reply import post, writer
from zero_hub.api import Trouble, ZeroError, proxy_for
from zero_hub.host.http import Http
from zero_hub.testing import wait_for


class Service(Answering):
    def answer(self, path, headers, body):
        return 200, {}, {"ok": True, "id": 7, "html_url": "here", "user": "alice"}


def localhost_certificate():
    """With its key. Unlike the hub's own, it has the alternative name that urllib3 requires."""
    key, now, day = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC), timedelta(1)
    name, pem = x509.Name.from_rfc4514_string("CN=company"), serialization.Encoding.PEM
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    made = made.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return made.sign(key, hashes.SHA256()).public_bytes(pem) + secret


async def post_to(url):
    http = Http()
    try:
        return (await http.request("POST", url)).json()["id"]
    finally:
        await http.close()


def write_to(url, env):
    request = writer.WriteRequest(url.rstrip("/"), "token", writer.PostComment("a/b", 1, "Hi"))
    return asyncio.run(post.run_writer(request, env, ""))


@pytest.mark.parametrize(
    ("exempt", "host", "direct"),
    [
        ("fd00::/8", "[fd00::5]", True),
        ("fd00::/8,[::1]", "example.com", False),
        ("[::1]", "[::1]:80", True),
        ("a.test ::1", "[::1]", True),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("0.1", "127.0.0.1", False),
        ("x, .Example.com", "example.com.", True),
        ("example.com", "api.example.com", True),
        ("example.com", "notexample.com", False),
        ("example.com:8443", "example.com:8443", True),
        ("*", "example.com", True),
    ],
)
def test_no_proxy_is_read_as_curl_reads_it(monkeypatch, exempt, host, direct):
    monkeypatch.setenv("ALL_PROXY", "me:pw@proxy.test")
    monkeypatch.setenv("NO_PROXY", exempt)
    assert proxy_for(f"https://{host}/x") == (None if direct else "http://me:pw@proxy.test:1080")


def test_the_schemes_variable_comes_first_and_a_bad_one_is_named_without_its_value(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "ftp://me:hunter2@proxy.test")
    monkeypatch.setenv("https_proxy", "SOCKS5H://proxy.test:9/")
    assert proxy_for("wss://example.com") == "socks5h://proxy.test:9"
    with pytest.raises(Trouble, match="ALL_PROXY") as raised:
        proxy_for("http://example.com")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("scheme", ["socks4://", "socks4a://", "socks5://", ""])
def test_every_client_goes_through_the_proxy(monkeypatch, start_hub, scheme):
    with closing(Proxy()) as proxy, closing(Service()) as service, closing(Slack()) as slack:
        variables = {"ALL_PROXY": scheme + proxy.address, "NO_PROXY": "fd00::/8,[::1]"}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        assert asyncio.run(post_to(service.url)) == 7
        assert write_to(service.url, variables) == writer.Written(7, "here")
        assert proxy.ports == [urlsplit(service.url).port] * 2
        tokens = {"SLACK_TOKEN": TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
        hub = start_hub(env=tokens, slack={"api_url": slack.url})
        hub.spawn("Listen", "--follow", "#reviews")
        [socket] = wait_for(lambda: slack.sockets)
        assert {urlsplit(slack.url).port, socket.local_address[1]} <= set(proxy.ports)
        hub.stop()


def test_a_socks4_proxys_refusal_is_named(monkeypatch):
    with closing(Proxy()) as proxy, closing(Service()) as service:
        monkeypatch.setenv("ALL_PROXY", f"socks4://eve@{proxy.address}")
        with pytest.raises(ZeroError, match="SOCKS4 proxy refused"):
            asyncio.run(post_to(service.url))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the store is not OpenSSL's")
def test_an_authority_in_the_systems_store_is_trusted(monkeypatch, tmp_path, start_hub):
    pem = tmp_path / "company.pem"
    pem.write_bytes(localhost_certificate())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with closing(Service(tls)) as service:
        with pytest.raises(ZeroError, match="system's certificate store"):
            asyncio.run(post_to(service.url))
        assert write_to(service.url, {}) == writer.Unanswered("SSLError")
        assert write_to(service.url, {"SSL_CERT_FILE": str(pem)}) == writer.Written(7, "here")
        # A test cannot add to the real store, so this stands in for the call that loads it.
        monkeypatch.setattr(
            ssl.SSLContext, "set_default_verify_paths", lambda self: self.load_verify_locations(pem)
        )
        assert asyncio.run(post_to(service.url)) == 7
        hub = start_hub(slack={"api_url": service.url})
        assert "alice's" in hub.ok("auth", "slack", stdin=TOKEN)
