"""The certificate that the hub shows to other computers: the person's, or one of its own."""

import datetime
import hashlib
import os
import re
import ssl
from pathlib import Path

from zero_hub.api import InvalidInput
from zero_hub.files import replace_file

_FIRST = re.compile(f"{ssl.PEM_HEADER}.*?{ssl.PEM_FOOTER}", re.DOTALL)


def own(folder: Path) -> Path:
    """A file with the hub's key and certificate, made once. Clients pin it, so it never expires."""
    path = folder / "certificate.pem"
    if not path.exists():
        replace_file(path, make("Zero Hub"))
    return path


def make(name: str) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    certificate = x509.CertificateBuilder(
        issuer_name=subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime.datetime.now(datetime.UTC) - datetime.timedelta(days=1),
        not_valid_after=datetime.datetime(9999, 12, 31, 23, 59, 59, tzinfo=datetime.UTC),
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(pem)


def load(certificate: Path, key: str | None) -> tuple[ssl.SSLContext, str]:
    """A server's context, and the SHA-256 fingerprint of its certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.num_tickets = 0  # each call is a new process, which has no session to resume
    files = f"{certificate} and {key}" if key else str(certificate)
    try:
        # With no password given, OpenSSL would ask for one at the hub's terminal.
        context.load_cert_chain(certificate, key and os.path.expanduser(key), password="")
        first = _FIRST.findall(certificate.read_text("ascii", "replace"))[0]
    except (ssl.SSLError, IndexError):
        raise InvalidInput(
            f"Cannot use {files} for TLS.",
            "Give a PEM certificate and its own key, with no passphrase.",
        ) from None
    except OSError as error:
        raise InvalidInput(f"Cannot read {files}: {error.strerror}.") from None
    return context, hashlib.sha256(ssl.PEM_cert_to_DER_cert(first)).hexdigest()
