import base64
import json
from urllib.parse import quote, quote_plus

import pytest

from zero_hub.host.secrets import Secrets

SECRET = 'wJalr/XUtn+FEMI "K7\\é>>>???' + "bPxRfiCY0123456789" * 4


def wrapped(text):
    return base64.encodebytes(text.encode()).decode()


ENCODED = {
    "url": quote(SECRET, safe=""),
    "path": quote(SECRET),
    "form": quote_plus(SECRET),
    "json": json.dumps(SECRET),
    "raw json": json.dumps(SECRET, ensure_ascii=False),
    "json with slashes": json.dumps(SECRET).replace("/", "\\/"),
    "hex": SECRET.encode().hex(),
    "url-safe base64": base64.urlsafe_b64encode(SECRET.encode()).decode(),
    "base64 in json": json.dumps(wrapped(SECRET)),
    **{f"base64 after {user!r}": wrapped(f"{user}{SECRET}\n") for user in ("", ":", "a:", "me:")},
}


@pytest.mark.parametrize("form", ENCODED)
def test_an_encoded_secret_is_blanked(tmp_path, form):
    secrets = Secrets(tmp_path / "tokens.json", {}, {"AWS_SECRET": SECRET})
    before, after = secrets.redact(f"one\n{ENCODED[form]}\ntwo").split("[token]")
    assert (before[:4], after[-4:]) == ("one\n", "\ntwo")
    assert len(before + after) <= len("one\n\ntwo") + 12


def test_a_password_that_is_escaped_in_its_address_is_blanked_as_typed_too(tmp_path):
    secrets = Secrets(tmp_path / "tokens.json", {}, {"DB": "pg://me:p%40ss%2Fword1@db/app"})
    assert secrets.redact("p@ss/word1, not password1") == "[token], not password1"
