"""Pictures sent with a message. The hub keeps a copy, since the original may be gone by then."""

import hashlib
import re
from pathlib import Path

from zero_hub import limits
from zero_hub.api import Caller, InvalidInput, one_line
from zero_hub.files import replace_file

_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
}


async def keep_image(caller: Caller, typed: str, folder: Path) -> Path:
    data = await caller.read(typed, limits.IMAGE_BYTES)
    for suffix, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"{hashlib.sha256(data).hexdigest()[:16]}.{suffix}"
            replace_file(path, data)
            return path
    raise InvalidInput(
        f"{one_line(typed)} is not a PNG, JPEG, GIF or WebP image.",
        "Point to other files with --file.",
        code="unsupported_attachment",
    )
