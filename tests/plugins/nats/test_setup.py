import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import zero_nats
from tests.support.nats_server import free, join
from zero_hub.remote import certificate
from zero_hub.testing import wait_for


def test_with_no_server_named_nothing_of_nats_is_imported(hub):
    script = "import sys, zero_nats; assert not {'nats', 'zero_nats.connection'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, env=hub.env)
    assert "zero config set nats.url" in hub.fails("spawn", "Work", "--pool", "ci")
    assert "--pool" in hub.ok("help", "spawn")
    assert "zero pool spawn" in hub.ok("spawn", "--pool", "ci", "--help")
    assert hub.row(hub.ok("spawn", "--label", "--pool", "Work"))["label"] == "--pool"


def test_without_the_extra_the_plugin_loads_and_names_it(start_hub, server, monkeypatch):
    monkeypatch.setattr(zero_nats, "find_spec", lambda name: None)
    hub = start_hub(nats={"url": server.url})
    assert "zero-hub[nats]" in hub.fails("team")
    assert "plugin nats" not in hub.zero("doctor").stdout


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("nats.url", "nats://me:secret@127.0.0.1", "zero auth nats"),
        ("nats.url", "127.0.0.1:4222", "nats://"),
        ("nats.team", "a.b", "`a.b` is no name"),
        ("nats.pools", "{a*: {workspace: api}}", "`a*` is no name"),
        ("nats.pools.ci.max_tasks", "2", "workspace"),
    ],
)
def test_wrong_settings_are_named(hub, key, value, said):
    assert said in hub.fails("config", "set", key, value)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        (["--auth", "s3cret-token"], {}),
        (["--user", "me", "--pass", "s3cret-token"], {"user": "me"}),
    ],
)
def test_the_server_does_the_authentication(hub, start_server, options, settings):
    join(hub, start_server(*options), "one", {}, **settings)
    assert "zero auth nats" in hub.fails("team")
    hub.ok("auth", "nats", stdin="s3cret-token")
    wait_for(lambda: free(hub))
    job = hub.ok("spawn", "--pool=ci", "Use s3cret-token")
    assert "Use [token]" in hub.ok("pool", "list")
    assert job in hub.ok("pool", "list")


def test_tls_with_a_private_authority(hub, start_server, tmp_path):
    pem = tmp_path / "nats.pem"
    pem.write_bytes(certificate.make("localhost"))
    server = start_server("--tls", "--tlscert", pem, "--tlskey", pem)
    hub.configure(nats={"url": server.url.replace("nats://127.0.0.1", "tls://localhost")})
    assert "nats.ca" in hub.fails("team")
    hub.configure(nats={"ca": str(tmp_path / "gone.pem")})
    assert "gone.pem" in hub.fails("team")
    hub.configure(nats={"ca": str(pem)})
    assert "No pools" in hub.ok("team")


def sized_account(tmp_path, limits):
    file = tmp_path / "sized.conf"
    account = f"jetstream: {{max_bytes_required: true, {limits}}}, users: [{{user: me}}]"
    file.write_text(f"accounts: {{team: {{{account}}}}}\nno_auth_user: me\n")
    return "-c", file


@pytest.mark.parametrize("limits", ["max_file: 8MB", "max_file: 1GB, disk_max_stream_bytes: 2MB"])
def test_an_account_that_requires_a_size_for_each_stream(hub, start_server, tmp_path, limits):
    join(hub, start_server(*sized_account(tmp_path, limits)), "one", {})
    wait_for(lambda: free(hub))
    hub.ok("spawn", "--pool=ci", "Work")
    wait_for(lambda: hub.data("tasks")["tasks"])


def test_what_the_account_refuses_is_named(hub, start_server, tmp_path):
    join(hub, start_server(*sized_account(tmp_path, "max_streams: 1")), "one")
    assert "maximum number of streams" in hub.fails("team")


def test_a_deleted_tasks_depth_is_forgotten(hub, server):
    def take_a_job():
        before = depths()
        hub.ok("spawn", "--pool=ci", "Work")
        return wait_for(lambda: depths() - before).pop()

    def depths():
        with closing(sqlite3.connect(next(hub.home.rglob("nats/*.db")))) as database:
            return {task for (task,) in database.execute("SELECT task FROM depths")}

    join(hub, server, "one", {"max_tasks": 5})
    wait_for(lambda: free(hub))
    deleted, archived = take_a_job(), take_a_job()
    hub.ok("wait", deleted, archived)
    hub.ok("delete", deleted, "--confirm")
    hub.ok("archive", archived)
    assert {take_a_job(), archived} == depths()
