"""Writing a file so that a crash leaves the old one or the new, whole."""

import os
from pathlib import Path


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    target = path.resolve()  # a link into someone's dotfiles stays a link
    draft = target.with_name(f".{target.name}.new")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(target)
