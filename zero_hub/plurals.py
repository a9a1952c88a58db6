"""Counts in words. It stands alone so that the window can use it without loading the API."""


def counted(count: int, noun: str) -> str:
    """A number with its noun, such as `1 check` or `1,200 checks`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
