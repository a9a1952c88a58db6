"""When what bots write wakes a task, and how much of it is worth reading."""

import re
from dataclasses import dataclass, field

from zero_hub.api.forges.comments import SeenConversation
from zero_hub.api.forges.markup import outside_code

BOTS_SUBJECT = "bots"
"""The events that wait for the bots to be quiet have subjects below this."""
LONGEST_WAIT = 600
BAD_NEWS = re.compile(r"fail|error|warning|❌|⚠|🔴|:x:", re.IGNORECASE)
_QUIET_SECONDS = 120
_SHORT_SECTION = 600
_DEEPEST = 20

_SECTION_TAG = re.compile(r"(<details\b[^<>]*>|</details>)", re.IGNORECASE)
_SUMMARY = re.compile(r"\s*<summary\b[^<>]*>(.{0,500}?)</summary>", re.IGNORECASE | re.DOTALL)
_WORKING = re.compile(
    r"\W*(?:analysis(?: chain)?|reasoning|thinking|tools|scripts? executed|web query|learnings.*"
    r"|(?:recent )?review (?:details|info)|(?:run )?configuration.*|commits|walkthrough|tips|share"
    r"|files (?:selected|ignored|skipped|with no).*|(?:additional )?context.*|code graph.*"
    r"|finishing touches|about .* in git\w+|.*prompt (?:for|to fix).*|sequence diagrams?)\W*",
    re.IGNORECASE,
)
_FINDINGS = re.compile(
    r"comment|finding|issue|bug|error|fail|warning|nitpick|suggest|fix|location", re.IGNORECASE
)
_BUTTON = re.compile(
    r"<a\b[^<>]*>\s*+(?:(?:</?picture>|<source\b[^<>]*>|<img\b[^<>]*>)\s*+)++</a>"
    r"|\[!\[[^\[\]\n]*\]\([^()\s]*\)\]\([^()\s]*\)",
    re.IGNORECASE,
)
# A badge that links nowhere may be all that gives a finding's severity, so its name stays.
_IMAGE = re.compile(
    r"!\[(?P<name>[^\[\]\n]*)\]\([^()\s]*\)|<img\b(?:[^<>]*?\balt=\"(?P<alt>[^\"<>]*)\")?[^<>]*>"
)
_LAYOUT = re.compile(
    r"</?(?:picture|source|div|p|blockquote|su[bp]|b|strong|em)(?: [^<>]*)?>|&nbsp;", re.IGNORECASE
)
_LINK = re.compile(r"https?://[^\s()<>]+")
_ALL_CLEAR = re.compile(
    r"\b(?:no|0) (?:new |actionable )?(?:findings|issues|bugs|comments)\b"
    r"|\ball [\w ]{0,30}lines are covered|quality gate passed"
    r"|\bpreview(?= (?:of|for) \S+ (?:is )?ready| is ready)|\| (?:✅ )?ready\b",
    re.IGNORECASE,
)
_CALLS_FOR_WORK = re.compile(
    r"\b(?:must|should|could|need|please|consider|suggest|recommend|but|however|except|though"
    r"|fix|bug|finding|issue|nit|minor|vulnerab)|\?|```",
    re.IGNORECASE,
)


def is_all_clear(text: str) -> bool:
    """Whether a bot's text says that all is well, with no word that may call for work."""
    rest, found = _ALL_CLEAR.subn("", words := _LINK.sub("", text))
    return bool(found) and not (BAD_NEWS.search(words) or _CALLS_FOR_WORK.search(rest))


def bots_are_done(seen: SeenConversation, now: float, *, checks_ended: bool) -> bool:
    """Whether what bots wrote has waited long enough, and should now wake the followers."""
    return bool(seen.bots_wrote) and checks_ended and abs(now - seen.bots_wrote) >= _QUIET_SECONDS


def fold_bot_text(markdown: str) -> str:
    """A bot's text without its buttons, and without the `<details>` that hold its working."""
    return outside_code(markdown, _folded).strip()


@dataclass
class _Section:
    """A `<details>` element."""

    parts: list["str | _Section"] = field(default_factory=list)


def _folded(markdown: str) -> str:
    text = _IMAGE.sub(lambda found: found["name"] or found["alt"] or "", _BUTTON.sub("", markdown))
    path = [_Section()]
    for n, piece in enumerate(_SECTION_TAG.split(_LAYOUT.sub("", text))):
        if n % 2 == 0:
            path[-1].parts.append(piece)
        elif piece[1] != "/" and len(path) < _DEEPEST:
            path[-1].parts.append(section := _Section())
            path.append(section)
        elif piece[1] == "/" and len(path) > 1:
            path.pop()
    # A long section of an unknown sort goes last, where it hides nothing and is cut first.
    first, last = [], []
    for part in path[0].parts:
        title, shown = ("", part) if isinstance(part, str) else _unfolded(part)
        if title and len(shown) > _SHORT_SECTION and not _FINDINGS.search(title):
            last.append(shown)
        else:
            first.append(shown)
    return re.sub(r"\n(?:[ >]*+\n)+", "\n\n", "".join(first + last))


def _unfolded(section: _Section) -> tuple[str, str]:
    """Its title, and its text as it is to be shown."""
    text = "".join(each if isinstance(each, str) else _unfolded(each)[1] for each in section.parts)
    summary = _SUMMARY.match(re.sub(r"\A[\s>]+", "", text))
    title = " ".join(summary[1].split()) if summary else "Details"
    if _WORKING.fullmatch(re.sub(r" \(\d+\)$", "", title)):
        return title, f"[Folded: {title}]"
    content = (summary.string[summary.end() :] if summary else text).strip("\n")
    return title, f"\n{title}:\n{content}\n"
