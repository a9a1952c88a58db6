"""What every forge's plugin shares. A plugin reads a pull request; this says what it means.

Everything here is pure. Import it where a topic is read, so that `zero` starts without it.
"""

from zero_hub.api.forges.cursor import (
    DELETED,
    CheckOutcome,
    EventChanges,
    EventRef,
    SeenCheck,
    SeenItem,
    SeenReview,
    digest,
    dump,
    ref_of,
)
from zero_hub.api.forges.logs import FailedStep, LogExcerpt, log_excerpt
from zero_hub.api.forges.markup import printable, visible

__all__ = [
    "DELETED",
    "CheckOutcome",
    "EventChanges",
    "EventRef",
    "FailedStep",
    "LogExcerpt",
    "SeenCheck",
    "SeenItem",
    "SeenReview",
    "digest",
    "dump",
    "log_excerpt",
    "printable",
    "ref_of",
    "visible",
]
