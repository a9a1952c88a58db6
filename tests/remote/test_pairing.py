import json
import socket
import stat
import string
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.computers import pair
from zero_hub.relay.computers import Computer, split_options
from zero_hub.relay.connection import RelayError
from zero_hub.remote import certificate
from zero_hub.testing import wait_for


def refusal(reply):
    return reply.code, reply.envelope["error"]["code"]


def test_a_hub_has_no_port_until_asked_and_none_after_off(hub, laptop):
    assert "not listening" in hub.fails("hub", "pair", "laptop")
    pair(laptop, hub)
    hub.ok("hub", "listen", "--off")
    assert "Cannot reach desk" in laptop.fails("tasks", "--computer", "desk")
    hub.ok("hub", "listen")
    laptop.ok("tasks", "--computer", "desk")


def test_pairing_outlives_a_restart(desk, laptop):
    desk.restart()
    assert laptop.data("hub", "status", "--computer=desk")["home"] == str(desk.home)


def test_options_and_variables_choose_the_computer(desk, laptop):
    def home(*options, **env):
        return laptop.data("hub", "status", *options, env=env)["home"]

    there = str(desk.home)
    assert home(ZERO_COMPUTER="desk") == there
    assert home("--ws-url", desk.url, "--token", desk.token) == there
    assert home(ZERO_WS_URL=desk.url, ZERO_TOKEN=desk.token) == there
    assert home("--ws-url", desk.url, ZERO_TOKEN=desk.token, ZERO_COMPUTER="gone") == there
    assert home("--computer", "desk", ZERO_WS_URL="wss://127.0.0.1:1", ZERO_TOKEN="x") == there
    assert home("--computer", "any", "--ws-url", desk.url, "--token", desk.token) == there
    assert laptop.data("--computer", "desk", "hub", "status")["home"] == there
    here = laptop.fails("hub", "status", "--computer", "local", env={"ZERO_COMPUTER": "desk"})
    assert "not running" in here
    assert "Choose from local, desk" in laptop.fails("tasks", "--computer", "dsek")
    assert refusal(laptop.zero("tasks", "--json", "--ws-url", desk.url)) == (2, "invalid_input")
    for options in ([], ["--computer", "desk"]):
        assert "goes with --ws-url" in laptop.fails("tasks", "--token", desk.token, *options)


def test_list_shows_the_asks_on_each_and_remove_forgets(desk, laptop, start_hub):
    off = start_hub()
    pair(laptop, off, "attic")
    off.stop()
    desk.ok("ask", "Which?", "--async")
    found = {each["name"]: each for each in laptop.data("computer", "list")["computers"]}
    assert {name: each["asks"] for name, each in found.items()} == {
        "local": None,
        "desk": 1,
        "attic": None,
    }
    assert "Cannot reach attic" in found["attic"]["problem"]
    laptop.ok("computer", "remove", "desk")
    assert "no computer 'desk'" in laptop.fails("tasks", "--computer", "desk")
    assert "no computer 'desk'" in laptop.fails("computer", "remove", "desk")


def test_a_token_is_in_no_file_of_the_hub_and_no_later_output(daemon, laptop):
    _, token = pair(laptop, daemon)
    secret = token.partition(".")[0]
    printed = [
        laptop.ok("computer", "list"),
        laptop.ok("computer", "list", "--json"),
        laptop.ok("hub", "clients", "--json", "--computer", "desk"),
        laptop.ok("config", "--computer", "desk"),
        laptop.fails("tasks", "--ws-url", token, "--token", "a b"),
    ]
    assert laptop.ok("hub", "stop", "--computer", "desk") == "The hub has stopped."
    files = [path.read_bytes() for path in daemon.home.rglob("*") if path.is_file()]
    assert not [text for text in printed if secret in text]
    assert not [content for content in files if secret.encode() in content]
    for private in (laptop.home / "data/computers.json", daemon.home / "data/certificate.pem"):
        assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_a_token_in_someones_words_reaches_no_agent(desk, laptop):
    task = laptop.ok("spawn", f"Use {desk.token}", "--workspace=api", "--computer=desk")
    assert desk.agent.turn(task, 1).text.startswith("Use [token]")


def test_revoking_one_client_cuts_its_calls_and_spares_the_others(desk, laptop):
    other = desk.data("hub", "pair", "phone")["token"]
    assert "paired already" in desk.fails("hub", "pair", "phone")
    asking = laptop.begin("ask", "Which?", "--json", "--computer", "desk")
    desk.next_ask()
    desk.ok("hub", "revoke", "laptop")
    assert refusal(asking.result(30)) == (3, "not_authorised")
    laptop.ok("tasks", "--ws-url", desk.url, "--token", other)
    [client] = desk.data("hub", "clients")["clients"]
    assert (client["name"], client["seenAt"] is not None) == ("phone", True)


def test_a_wrong_token_is_refused_and_not_stored(desk, laptop):
    wrong = desk.token.replace("zt_", "zt_0")
    assert "refused the token" in laptop.fails("computer", "add", "two", desk.url, stdin=wrong)
    assert "two" not in laptop.ok("computer", "list").split()
    reply = laptop.zero("tasks", "--json", "--ws-url", desk.url, "--token", wrong)
    assert refusal(reply) == (3, "not_authorised")
    cut = laptop.zero("computer", "add", "two", desk.url, "--token", desk.token[:-3], "--json")
    assert refusal(cut) == (2, "invalid_input")


def test_a_changed_certificate_gets_no_token(desk, laptop):
    desk.stop()
    (desk.home / "data/certificate.pem").unlink()
    desk.start()
    desk.advance(3600)
    seen = desk.data("hub", "clients")["clients"]
    assert refusal(laptop.zero("tasks", "--json", "--computer", "desk")) == (
        3,
        "certificate_changed",
    )
    assert desk.data("hub", "clients")["clients"] == seen


def test_the_persons_certificate_is_checked_by_authority_or_pinned(
    hub, laptop, tmp_path, monkeypatch
):
    both = certificate.make("localhost")
    key, mark, rest = both.partition(b"-----BEGIN CERTIFICATE")
    (tmp_path / "key.pem").write_bytes(key)
    (tmp_path / "cert.pem").write_bytes(b"Bag Attributes\r\n" + mark + rest)
    listen = ["hub", "listen", "--port", 0, "--certificate", tmp_path / "cert.pem"]
    assert "PEM certificate and its own key" in hub.fails(*listen)
    url = hub.data(*listen, "--key", tmp_path / "key.pem")["url"]
    by_name = url.replace("127.0.0.1", "localhost")
    token = hub.data("hub", "pair", "a")["token"]

    def call(url, token):
        return laptop.zero("tasks", "--json", "--ws-url", url, "--token", token)

    assert refusal(call(by_name, token)) == (3, "certificate_untrusted")
    assert call(url, hub.data("hub", "pair", "b", "--pin")["token"]).code == 0
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    assert call(by_name, token).code == 0
    assert refusal(call(url, token)) == (3, "certificate_untrusted")


def test_a_port_in_use_changes_nothing_and_is_tried_again_after_a_start(desk, laptop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "already in use" in desk.fails("hub", "listen", "--port", port)
        laptop.ok("tasks", "--computer", "desk")
        desk.stop()
        desk.configure(remote={"listen": True, "port": port})
        desk.start()
        assert "already in use" in desk.fails("hub", "pair", "phone")
        assert "already in use" in desk.zero("doctor").stdout
    desk.advance(11)
    wait_for(lambda: desk.zero("hub", "pair", "phone").code == 0)


def test_who_may_reach_a_hub_is_not_set_from_afar(desk, laptop):
    for argv in (
        ["hub", "pair", "more"],
        ["hub", "listen", "--root", "/"],
        ["config", "set", "remote.roots", "[/]"],
        ["config", "unset", "remote"],
    ):
        assert refusal(laptop.zero(*argv, "--json", "--computer", "desk")) == (3, "not_authorised")


def test_a_pairings_file_that_is_open_or_damaged_is_named(desk, laptop):
    path = laptop.home / "data/computers.json"
    path.chmod(0o644)
    assert "chmod 600" in laptop.fails("tasks", "--computer", "desk")
    path.chmod(0o600)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    laptop.ok("tasks", "--computer", "desk")
    path.write_text("[1")
    assert "is damaged" in laptop.fails("computer", "add", "two", desk.url, stdin=desk.token)
    assert path.read_text() == "[1"


def test_pairings_made_at_once_are_all_kept(desk, laptop):
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(lambda n: laptop.ok("computer", "add", n, desk.url, stdin=desk.token), "abcd")
        )
    assert set(json.loads((laptop.home / "data/computers.json").read_text())) == {*"abcd", "desk"}


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("Desk.example", "wss://desk.example:7433"),
        (" wss://desk.example:443/zero/ ", "wss://desk.example:443/zero"),
        ("ws://[::1]:9", "ws://[::1]:9"),
    ],
)
def test_addresses_as_people_type_them(typed, url):
    assert Computer("desk", typed, "token").url == url


@pytest.mark.parametrize("url", ["ws://desk.example", "ws://127.0.0.1.example", "ws://10.0.0.2"])
def test_plain_text_off_loopback_is_no_address(url):
    with pytest.raises(RelayError, match="unencrypted") as refused:
        Computer("desk", url, "token")
    assert refused.value.json_exit == 2


TEXT = st.text(f"{string.printable}\0é\u3002\ufeff")


@given(st.sampled_from(["", "ws://", "wss://", "wss://["]), TEXT, TEXT)
def test_an_address_and_token_are_refused_or_fit_a_header(scheme, rest, token):
    try:
        computer = Computer("desk", scheme + rest, token)
    except RelayError:
        return
    assert Computer("desk", computer.url, computer.token).url == computer.url
    assert len(f"{computer.url}{computer.secret}".encode("ascii").split()) == 1


@given(st.lists(TEXT.filter(lambda word: not word.startswith("--"))), st.lists(TEXT))
def test_only_the_choice_is_taken_from_the_arguments(words, tail):
    argv = [*words, "--computer", "desk", "--token=a=b", "--", "--computer", *tail]
    given = {"ZERO_COMPUTER": "desk", "ZERO_TOKEN": "a=b"}
    assert split_options(argv) == ([*words, "--", "--computer", *tail], given)
