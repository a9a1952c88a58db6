import base64
import json

import nkeys
import pytest


def keys_of(prefix, number):
    return nkeys.from_seed(nkeys.encode_seed(bytes([number]) * 32, prefix))


def jwt(issuer, subject, kind, **more):
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    claims = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode()}
    parts = [
        {"typ": "JWT", "alg": "ed25519-nkey"},
        claims | {"nats": {"type": kind, "version": 2, **more}},
    ]
    signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encoded(issuer.sign(signed))).decode()


OPERATOR, ACCOUNT = keys_of(nkeys.PREFIX_BYTE_OPERATOR, 1), keys_of(nkeys.PREFIX_BYTE_ACCOUNT, 2)
USER, STRANGER = (keys_of(nkeys.PREFIX_BYTE_USER, number) for number in (3, 4))
FREE = {"subs": -1, "data": -1, "payload": -1}
ACCOUNT_JWT = jwt(OPERATOR, ACCOUNT, "account", limits=FREE | {"conn": -1})
BY_SEED = f"authorization {{ users = [{{nkey: {USER.public_key.decode()}}}] }}", "{seed}\n"
BY_JWT = (
    f"""operator: {jwt(OPERATOR, OPERATOR, "operator")}
    resolver: MEMORY
    resolver_preload: {{
        {ACCOUNT.public_key.decode()}: {ACCOUNT_JWT}
    }}""",
    f"-----BEGIN NATS USER JWT-----\n{jwt(ACCOUNT, USER, 'user', **FREE)}\n"
    "------END NATS USER JWT------\n\n"
    "-----BEGIN USER NKEY SEED-----\n{seed}\n------END USER NKEY SEED------\n",
)


@pytest.mark.parametrize(("config", "form"), [BY_SEED, BY_JWT], ids=["seed", "jwt"])
def test_a_credentials_file_signs_in(hub, start_server, tmp_path, config, form):
    (tmp_path / "nats.conf").write_text(config)
    server, file = start_server("-c", tmp_path / "nats.conf", jetstream=False), tmp_path / "creds"
    hub.configure(nats={"url": server.url, "credentials": str(file)})
    assert "Cannot read" in hub.fails("team")
    file.write_text(form.format(seed=ACCOUNT.seed.decode()))
    assert "no user's seed" in hub.fails("team")
    file.write_text(form.format(seed=STRANGER.seed.decode()))
    assert "refused this hub" in hub.fails("team")
    file.write_text(form.format(seed=USER.seed.decode()), "utf-8-sig", newline="\r\n")
    assert "In the team" in hub.ok("team")
    task = hub.ok("spawn", f"Use {USER.seed.decode()}")
    assert hub.agent.turn(task, 1).text == "Use [token]"
