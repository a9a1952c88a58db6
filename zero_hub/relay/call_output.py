"""What a call prints and its exit code, as text or in the `--json` envelope."""

import json

from zero_hub.relay.terminal import Terminal

SCHEMA_VERSION = 1


class CallOutput:
    def __init__(self, stdout: bytes = b"", stderr: bytes = b"", code: int = 0) -> None:
        self.stdout = stdout
        self.stderr = stderr
        self.code = code

    def write(self, terminal: Terminal) -> int:
        terminal.write(2, self.stderr)
        terminal.write(1, self.stdout)
        return self.code


def success(data: bytes, warnings: list[str]) -> CallOutput:
    """Wrap data that is already JSON."""
    tail = b',"warnings":' + json.dumps(warnings).encode() if warnings else b""
    return CallOutput(
        b'{"schemaVersion":%d,"ok":true,"data":%b%b}\n' % (SCHEMA_VERSION, data, tail)
    )


def failure(
    code: str,
    message: str,
    details: object,
    *,
    as_json: bool,
    json_exit: int = 1,
    colour: bool = False,
) -> CallOutput:
    if not as_json:
        name = "\x1b[1;31mzero:\x1b[0m" if colour else "zero:"
        return CallOutput(stderr=f"{name} {message}\n".encode(errors="replace"), code=1)
    error = {"code": code, "message": message, "details": details}
    envelope = {"schemaVersion": SCHEMA_VERSION, "ok": False, "error": error}
    return CallOutput(json.dumps(envelope, separators=(",", ":")).encode() + b"\n", code=json_exit)
