"""What every forge's plugin shares. A plugin reads a pull request; this says what it means.

Everything here is pure. Import it where a topic is read, so that `zero` starts without it.
"""

from zero_hub.api.forges.bots import bots_are_done
from zero_hub.api.forges.comment_events import (
    dismissal_event,
    thread_key,
    thumbs_up_event,
)
from zero_hub.api.forges.comment_texts import CommentTexts
from zero_hub.api.forges.comments import (
    AuthorTrust,
    DiffPlace,
    ForgeComment,
    ReviewThread,
    SeenConversation,
    is_reply_to,
)
from zero_hub.api.forges.conversation import Conversation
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
from zero_hub.api.forges.own_pulls import (
    REFLOG_ARGUMENTS,
    PrintedLink,
    PushedBranch,
    printed_links,
    pushed_branches,
)

__all__ = [
    "DELETED",
    "REFLOG_ARGUMENTS",
    "AuthorTrust",
    "CheckOutcome",
    "CommentTexts",
    "Conversation",
    "DiffPlace",
    "EventChanges",
    "EventRef",
    "FailedStep",
    "ForgeComment",
    "LogExcerpt",
    "PrintedLink",
    "PushedBranch",
    "ReviewThread",
    "SeenCheck",
    "SeenConversation",
    "SeenItem",
    "SeenReview",
    "bots_are_done",
    "digest",
    "dismissal_event",
    "dump",
    "is_reply_to",
    "log_excerpt",
    "printable",
    "printed_links",
    "pushed_branches",
    "ref_of",
    "thread_key",
    "thumbs_up_event",
    "visible",
]
