"""Each side against a stand-in for the other that does not keep to the protocol."""

import threading

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from websockets.sync.server import serve

from zero_hub.relay import wire


@pytest.fixture
def stand_in(laptop):
    """Runs a call against a hub that sends the given frames, a list for each connection."""

    def run(argv, *scripts, respond=None, **how):
        heard, left = [], list(scripts)

        def talk(connection):
            heard.append(connection.recv())
            for kind, *fields in left.pop(0):
                connection.send(wire.frame(kind, wire.pack(fields)))
                if kind in (wire.READ, wire.READABLE, wire.PROMPT, wire.LAUNCH):
                    heard.append(connection.recv())

        with serve(talk, "127.0.0.1", 0, process_request=respond, close_timeout=0.1) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
            reply = laptop.zero("--ws-url", url, "--token", "zt_secret", *argv, **how)
        return reply, [(frame[:1], frame[wire.HEADER_BYTES :]) for frame in heard]

    return run


END = (wire.EXIT, "0")


def test_neither_folder_nor_environment_is_sent(stand_in):
    _, [(_, call)] = stand_in(["tasks"], [END], env={"GH_TOKEN": "private"})
    _, _, *rest = wire.unpack(call)
    assert rest == ["", "", "", "1", "tasks"]


def test_a_hub_reads_only_what_the_arguments_name(stand_in, laptop):
    (laptop.folder / "brief.md").write_text("named")
    (laptop.folder / "key").write_text("private")
    mark = laptop.folder / "started"
    requests = [
        (wire.READ, "99", "key"),
        (wire.READ, "99", str(laptop.folder / "key")),
        (wire.READ, "99", "brief.md/../key"),
        (wire.READ, "99", "-"),
        (wire.READ, "-1", "brief.md"),
        (wire.READ,),
        (wire.READABLE, "key"),
        (wire.PROMPT, "", "Password:"),
        (wire.LAUNCH, "touch", str(mark)),
    ]
    script = [*requests, (wire.READ, "99", "brief.md"), END]
    _, [_, *refused, read] = stand_in(["spawn", "--brief", "brief.md"], script, stdin="private")
    assert [kind for kind, _ in refused] == [wire.FAILED] * len(requests)
    assert read == (wire.DATA, b"named")
    assert not mark.exists()


@pytest.mark.parametrize(
    "argv",
    [
        [".env"],
        ["watch", ".env"],
        ["send", "t", "Look", "--file", ".env"],
        ["spawn", "--input-json", '{"file": [".env"]}'],
    ],
)
def test_a_word_that_is_meant_for_the_hub_opens_no_file_here(stand_in, laptop, argv):
    (laptop.folder / ".env").write_text("private")
    _, [_, (kind, _)] = stand_in(argv, [(wire.READ, "99", ".env"), END])
    assert kind == wire.FAILED


def test_the_arguments_to_resume_with_name_no_file_and_run_nothing_here(stand_in, laptop):
    (laptop.folder / "key").write_text("private")
    resume = [(wire.RESUME, "hub", "logs", "key")]
    reply, heard = stand_in(["tasks"], resume, [(wire.READ, "99", "key"), (wire.LOCAL,)])
    assert heard[-1][0] == wire.FAILED
    assert (reply.code, "cannot be sent" in reply.stderr) == (1, True)


def test_an_exit_code_that_is_no_number_is_one_message(stand_in):
    reply, _ = stand_in(["tasks"], [(wire.EXIT, "soon")])
    assert (reply.code, "may or may not" in reply.stderr) == (1, True)


def test_a_redirect_is_not_followed(stand_in):
    paths = []

    def redirect(connection, request):
        paths.append(request.path)
        response = connection.respond(302, "")
        response.headers["Location"] = f"ws://{request.headers['Host']}/elsewhere"
        return response

    assert stand_in(["tasks"], respond=redirect)[0].code == 1
    assert paths == ["/"]


@pytest.fixture
def knock(hub):
    url = hub.data("hub", "listen", "--port", "0", "--plain")["url"]
    token = hub.data("hub", "pair", "script")["token"]
    usual = {"Authorization": f"Bearer {token}", wire.PROTOCOL_HEADER: wire.PROTOCOL}

    def connected(**changes):
        headers = {name: value for name, value in (usual | changes).items() if value}
        return connect(url, additional_headers=headers, proxy=None)

    return connected


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.com"}, 403),
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer "}, 401),
        ({wire.PROTOCOL_HEADER: "zero/2"}, 426),
    ],
)
def test_the_handshake_refuses(knock, headers, status):
    with pytest.raises(InvalidStatus) as refused, knock(**headers):
        pass
    assert refused.value.response.status_code == status


def test_a_folder_and_variables_that_a_client_sends_are_ignored(knock, hub):
    call = [wire.PROTOCOL, "9.9", "/bin/false", "", str(hub.folder), "2", "spawn", "Work", "A=b"]
    with knock() as connection:
        connection.send(wire.frame(wire.CALL, wire.pack(call)))
        assert b"yours is not sent" in b"".join(connection)
    assert not hub.data("hub", "status")["restarting"]


@pytest.mark.parametrize("message", ["text", b"", b"C\0\0\0\x09short", wire.frame(b"X", b"0")])
def test_what_is_no_call_is_refused(knock, message):
    with knock() as connection:
        connection.send(message)
        assert list(connection)[-1] == wire.frame(wire.EXIT, b"1")


def test_an_oversized_frame_is_refused_from_its_header(knock, hub):
    with knock() as connection:
        length = (wire.MAX_FRAME_BYTES * 2).to_bytes(8)
        connection.socket.sendall(b"\x82\xff" + length + b"mask")
        with pytest.raises(ConnectionClosed) as closed:
            connection.recv(30)
    assert closed.value.rcvd.code == 1009
    with knock() as connection:
        connection.send(wire.frame(wire.CALL, bytes(wire.MAX_CALL_BYTES + 1)))
        assert b"bytes at most" in connection.recv(30)


def test_an_oversized_call_is_invalid_input(desk, laptop):
    reply = laptop.zero("send", "t", "x" * wire.MAX_CALL_BYTES, "--json", "--computer", "desk")
    assert (reply.code, reply.envelope["error"]["code"]) == (2, "invalid_input")


def test_an_incompatible_version_is_named(stand_in):
    reply, _ = stand_in(["tasks", "--json"], respond=lambda c, _: c.respond(426, ""))
    assert (reply.code, reply.envelope["error"]["code"]) == (1, "incompatible_version")


def test_plain_text_is_only_for_loopback(hub, monkeypatch):
    from zero_hub.daemon.calls import websocket_server

    monkeypatch.setattr(websocket_server, "serve", None)  # so a failed check binds nothing
    reply = hub.zero("hub", "listen", "--plain", "--host", "0.0.0.0", "--json")
    assert (reply.code, hub.data("config", "get", "remote.listen")["value"]) == (2, False)
