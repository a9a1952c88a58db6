"""The protocol between a client and the hub.

A frame is one byte of kind, four of length and the payload. A connection carries one call: the
client sends `CALL`, answers each request with `DATA` or `FAILED`, and ends on `EXIT` or `LOCAL`.
"""

PROTOCOL = "zero/1"
HEADER_BYTES = 5
MAX_CALL_BYTES = 8 << 20
MAX_FRAME_BYTES = 64 << 20

# Between computers, over WebSocket.
PROTOCOL_HEADER = "Zero-Protocol"
PING_SECONDS = 15

# From the client.
CALL = b"C"  # PROTOCOL, version, Python, flags, folder, argument count, arguments, NAME=VALUE...
DATA = b"D"
FAILED = b"F"  # the cause

# From the hub, with no answer.
TAKEN = b"T"  # sent before anything is done, so a call that never got it can safely go again
STDOUT = b"O"
STDERR = b"E"
PAGE = b"G"  # standard output for a pager, only to a client with the flag CAN_PAGE
RESUME = b"W"  # the arguments to go on with if the connection drops
LOCAL = b"L"  # this command runs on the caller's side
EXIT = b"X"  # the exit code

# From the hub, with an answer.
READ = b"R"  # how many bytes at most, path
READABLE = b"A"  # path
PROMPT = b"P"  # "secret" or "", question
LAUNCH = b"S"  # arguments

# The flags of a call.
STDIN_IS_TERMINAL = "i"
STDOUT_IS_TERMINAL = "o"
STDERR_IS_TERMINAL = "e"
CAN_PAGE = "p"  # followed by the terminal's width, in digits
CONFINED = "c"  # a tool call: the agent may be in a sandbox, and the client is not


def frame(kind: bytes, payload: bytes = b"") -> bytes:
    return kind + len(payload).to_bytes(4) + payload


def pack(fields: list[str]) -> bytes:
    """Join fields with NUL, which no argument, path or variable can hold."""
    return "\0".join([f.replace("\0", "") for f in fields]).encode(errors="surrogateescape")


def unpack(payload: bytes) -> list[str]:
    return payload.decode(errors="surrogateescape").split("\0")


def wants_json(argv: list[str]) -> bool:
    """Guess whether `--json` was given, when the command's own options are not known."""
    return "--json" in (argv[: argv.index("--")] if "--" in argv else argv)
