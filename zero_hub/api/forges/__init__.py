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

__all__ = [
    "DELETED",
    "CheckOutcome",
    "EventChanges",
    "EventRef",
    "SeenCheck",
    "SeenItem",
    "SeenReview",
    "digest",
    "dump",
    "ref_of",
]
