"""Tells what one line of a CI log is: a marker, a pass, a failure or a library's stack frame."""

import re

from zero_hub.api.text import plain


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# GitLab's runner puts a stream tag such as `01O` after the time.
_STAMP = re.compile(r"\ufeff?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)[\d.]*Z(?: \d\d[OE][ +]| |$)")
_VARIABLE = re.compile(r"\b[0-9a-f]{7,}\b|0x[0-9a-f]+|\d+|_{3,}|\[[^\]]{12,}\]$")

STEP_START = re.compile(r"(?:##\[group\]|::group::)(Run .*)")
CLEAN_UP = "Post job cleanup."
GROUP = re.compile(r"##\[(?:end)?group\]|::(?:end)?group::")
SECTION = re.compile(r"section_(start|end):\d+:([\w.-]+)(?:\[[^\]]*\])?\r?")
MARKED_ERROR = re.compile(r"##\[error\]|::error(?: [^:]*)?::")
GO_TEST = re.compile(r"\s*(?:=== (RUN|CONT|NAME|PAUSE)|--- (PASS|SKIP|FAIL):) +(\S*)")

PASSING = _any_of(
    r"\s*(?:[✓✔√○↓] |PASS\b|PASSED\b|ok \d|ok\s+\S+\s+(?:\(cached\)|[\d.]+s)|\?\s+\S+\s+\[no test)",
    r"\S.* (?:PASSED|SKIPPED|XFAIL|XPASS)(?: \(.*\))?(?: +\[ *\d+%\])?$",
    r"\[gw\d+\] \[ *\d+%\] (?:PASSED|SKIPPED|XFAIL|XPASS)",
    r"(?:\S+ )?[.sxX]+ *\[ *\d+%\]$",
    r".* \.\.\. ?(?:ok|ignored.*|skipped.*)$",
    r"test result: ok|running \d+ tests?$|\[ +(?:OK|PASSED) +\]",
    r"\[INFO\](?: *-*$| Tests run: | Running | Download| --- )",
    r"\s*(?:Compiling|Checking|Downloading|Downloaded|Fresh|Collecting|Using cached) \S",
    r"go: downloading |Requirement already satisfied|npm (?:warn|WARN) deprecated|##\[debug\]",
    r"> Task \S+(?: UP-TO-DATE| NO-SOURCE| FROM-CACHE| SKIPPED)?$",
    r"\[ERROR\](?:$| To see the full| Re-run Maven| For more information| \[Help 1\])",
)
"""Matched at the start of a line: passes, progress and boilerplate."""

FAILURE = _any_of(
    r"^\s*(?:--- FAIL|FAIL(?:ED|URE)?\b|not ok\b|[●✕✖✗×✘❌] (?!Console)|\[ +FAILED +\]|Failure:)",
    r"^(?:E {2,}|_{2,} .+ _{2,}$|---- .+ ----$|ERROR[: ]+\S+(?: \(|::|\.py)|\[ERROR\])",
    r"^\s*(?:panic|fatal(?: error)?|error(?:\[\w+\]| \w+\d)?|Caused by): ",
    r"^\s*(?:[\w$]+\.)*\w*(?:Error|Exception)(?: \[\w+\])?(?::|$)",
    r"[\w)]:? (?:- )?(?:fatal )?error(?: \w+\d)?: |^\s*\d+:\d+\s+error\s",
    r"^\S+\.\w+:\d+(?::\d+: (?!warning|note)|: \w*(?:Error|Exception)$)",
    r"\bFAILED(?: +\[ *\d+%\])?$|<<< (?:FAILURE|ERROR)|panicked at|^\s+\d+\) \S",
    r"Segmentation fault|SIG(?:SEGV|ABRT|BUS|KILL)|Fatal Python error|core dumped|\bKilled\b",
    r"DATA RACE|undefined reference|command not found|What went wrong|\*\*\* .*Error",
)
"""How test runners and compilers report a failure."""

SUSPECT = re.compile(
    r"error|err!|fail|fatal|exception|traceback|assert|expected|denied|not found|no such|cannot"
    r"|could not|unable to|timed out|refused|missing|invalid|conflict|would reformat|_test\.go:\d"
)
"""Matched in lower case: words that a failure may have, and so may a passing test's output."""

LIBRARY_FRAME = _any_of(
    r"\s*at .*(?:node_modules|node:|<anonymous>|/rustc/)",
    r"\s*at (?:java|jdk|sun|org\.(?:junit|apache\.maven|gradle))\b",
    r"\s*File \".*(?:site-packages|/lib/python[\d.]+/|<frozen )",
    r"\s+\S*/src/(?:runtime|testing)/|(?:created by )?(?:runtime|testing)\.",
)


def split_stamp(raw: str) -> tuple[str, str]:
    """The UTC second at which the runner stamped a line, if it did, and the rest."""
    found = _STAMP.match(raw)
    return (found[1], raw[found.end() :]) if found else ("", raw)


def opens_preamble(title: str, text: str) -> bool:
    """Whether the line after `Run …` is the runner's. A script's group may have that title too."""
    return (
        text in ("with:", "env:", "##[endgroup]", "::endgroup::") or title == f"Run {text.strip()}"
    )


def as_shown(raw: str) -> str:
    """A line as a terminal leaves it: a progress bar shows only its last state."""
    return plain(raw.rstrip("\r").rpartition("\r")[2]).rstrip()


def shape(text: str) -> int:
    """The same for lines that differ only in numbers, hashes or a test's parameters."""
    return hash(_VARIABLE.sub("", text))
