"""Reusable prompts, kept as Markdown files."""

from pathlib import Path

from zero_hub import limits
from zero_hub.api import InvalidInput, NotFound, one_line
from zero_hub.api.text import escaped
from zero_hub.relay.home import Home


def find_loops(home: Home, folder: Path) -> dict[str, Path]:
    """By name. The nearest project's loop hides others of its name."""
    found: dict[str, Path] = {}
    for above in [folder, *folder.parents]:
        project = above / ".zero" / "loops"
        # A repository must not get the hub to read files outside it through a link.
        inside = (f for f in project.glob("*.md") if f.resolve().is_relative_to(above.resolve()))
        found = {file.stem: file for file in inside if file.is_file()} | found
    own = Path(home.root, "loops").glob("*.md")
    return dict(sorted(({file.stem: file for file in own if file.is_file()} | found).items()))


def find_loop(home: Home, folder: Path, name: str) -> Path:
    loops = find_loops(home, folder)
    file = loops.get(name.removesuffix(".md"))
    if file is None:
        raise NotFound(
            f"There is no loop {one_line(name, 60)!r}.",
            f"Choose from {', '.join(map(escaped, loops))}."
            if loops
            else f"A loop is NAME.md in {home.root}/loops or a project's .zero/loops.",
        )
    return file


def read_loop(file: Path) -> str:
    try:
        if file.stat().st_size > limits.MESSAGE_CHARACTERS:
            raise InvalidInput(f"{file} has more than {limits.MESSAGE_CHARACTERS:,} bytes.")
        if words := file.read_text("utf-8-sig").strip():
            return words
        raise InvalidInput(f"The loop {file} is empty.", "Write its prompt there.")
    except (OSError, UnicodeDecodeError) as error:
        raise InvalidInput(f"Cannot read {file}: {error}.", "It must be UTF-8 text.") from None
