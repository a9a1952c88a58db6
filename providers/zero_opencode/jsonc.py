"""Finds an object's members in JSON with comments, so that one can go in or out by itself."""

import json
import re
from dataclasses import dataclass
from typing import Any

_TOKEN = re.compile(r'(?P<gap>\s+|//[^\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*+"|[\w.+-]+|.', re.DOTALL)
Token = re.Match[str]


@dataclass(frozen=True)
class Member:
    """Offsets in the text. `end` is past the value, and `comma` is that of the one after it."""

    start: int
    value: int
    end: int
    comma: int | None


def load(text: str) -> Any:
    tokens = _tokens(text, 0)
    pairs = zip(tokens, [*(token[0] for token in tokens[1:]), ""], strict=False)
    kept = [token for token, following in pairs if token[0] != "," or following not in ("}", "]")]
    # Each token keeps its line, so that an error names the right one.
    ends = [0, *(token.end() for token in kept)]
    gaps = (
        "\n" * text.count("\n", end, t.start()) or " " for end, t in zip(ends, kept, strict=False)
    )
    return json.loads("".join(gap + token[0] for gap, token in zip(gaps, kept, strict=True)))


def root(text: str) -> int:
    """Where the outermost value starts."""
    return _tokens(text, 0)[0].start()


def members(text: str, start: int) -> dict[str, Member]:
    """The members of the object at `start`, in text that `load` accepts."""
    found, depth = {}, 0
    pending: list[Token] = []
    for token in _tokens(text, start + 1):
        if depth == 0 and token[0] in (",", "}"):
            if pending:
                key, _, value, *_ = pending
                comma = token.start() if token[0] == "," else None
                name = json.loads(key[0])
                found[name] = Member(key.start(), value.start(), pending[-1].end(), comma)
            if token[0] == "}":
                break
            pending = []
        else:
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            pending.append(token)
    return found


def with_member(text: str, start: int, key: str, value: object) -> str:
    """Put a member first, on a line of its own, in the object at `start`."""
    others = list(members(text, start).values())
    line = text[text.rfind("\n", 0, others[0].start) + 1 : others[0].start] if others else ""
    indent = line if line.isspace() else "  "
    newline = "\r\n" if "\r\n" in text else "\n"
    member = f"{newline}{indent}{json.dumps(key)}: {json.dumps(value)}{',' if others else ''}"
    return text[: start + 1] + member + text[start + 1 :]


def without_member(text: str, start: int, key: str) -> str:
    """Take out a member, its comma and the space before it. Comments around it stay."""
    found = members(text, start)
    member = found.pop(key)
    earlier = [other.comma for other in found.values() if other.start < member.start]
    comma = member.comma if member.comma is not None else earlier[-1] if earlier else None
    before = text[: member.start].rstrip()
    if "//" in before.rpartition("\n")[2]:  # what follows must not become part of a comment
        before = text[: member.start]
    cuts = [(len(before), member.end)] + ([] if comma is None else [(comma, comma + 1)])
    for begin, end in sorted(cuts, reverse=True):
        text = text[:begin] + text[end:]
    return text


def _tokens(text: str, start: int) -> list[Token]:
    return [token for token in _TOKEN.finditer(text, start) if not token["gap"]]
