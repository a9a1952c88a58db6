"""What every forge's plugin shares. A plugin reads a pull request; this says what it means.

Nothing here reaches the network. Import it where a topic is read, so that `zero` starts without it.

A plugin's cursor is a subclass of `ForgeCursor`, begun with `seen_item`. One read is these steps,
each of which moves the cursor and gives `EventChanges`:

1. `update_item`, with an `ItemSnapshot`. When the head is new, start new `SeenChecks` for it.
2. `ConversationUpdate`, with the comments, reviews and threads.
3. `update_merge`, with a `MergeSnapshot`.
4. `update_checks`, with the head's checks and the evidence for `checks_to_explain`.
5. `update_verdict`, and then `merged_events` if this read found it merged.

If the read found events, add one to `serial`. The batch takes `describe`, `pull_status` and, in a
first read, `open_problems`. Read again by `next_change`. `base_recovered` takes the base branch's
checks, and after a merge `update_merge_commit` and `revert_events` take the place of steps 3 and 4.

For rules, a search gives its ids to `SearchResults`, and then a `ListedItem` for each of `to_read`.
A branch gives its commits' checks to `BranchHealth`.

For "who did what", describe the forge's tools in a `ForgeDialect`, and pass that to `made_by`.
"""

from zero_hub.api.forges.attribution.dialect import ForgeDialect
from zero_hub.api.forges.attribution.events import made_by
from zero_hub.api.forges.attribution.own_pulls import (
    PrintedLink,
    PushedBranch,
    printed_links,
    pushed_branches,
)
from zero_hub.api.forges.attribution.reflog import Reflog, RunGit, read_reflog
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
from zero_hub.api.forges.conversation import ConversationUpdate
from zero_hub.api.forges.cursor import (
    DELETED,
    EventChanges,
    EventRef,
    SeenCheck,
    SeenItem,
    SeenReview,
    digest,
    dump,
    ref_of,
)
from zero_hub.api.forges.lists.branch import BranchHealth
from zero_hub.api.forges.lists.items import (
    ANYONE,
    ActionKind,
    ItemAction,
    ListedItem,
    SearchCondition,
    TextVersion,
)
from zero_hub.api.forges.lists.search import SearchCursor, SearchResults, check_match_count
from zero_hub.api.forges.logs import FailedStep, LogExcerpt, log_excerpt
from zero_hub.api.forges.markup import printable, visible
from zero_hub.api.forges.snapshot import (
    CheckEvidence,
    CheckOutcome,
    CheckSnapshot,
    CommitSnapshot,
    ItemSnapshot,
    ItemState,
    MergeRules,
    MergeSnapshot,
    MergeState,
    PullDetails,
    PushSnapshot,
    QueueExit,
    ReviewStance,
)
from zero_hub.api.forges.status.after_merge import (
    AFTER_MERGE_SECONDS,
    broken_by_merge,
    revert_events,
    update_merge_commit,
)
from zero_hub.api.forges.status.check_events import (
    CheckLists,
    base_recovered,
    checks_to_explain,
    update_checks,
)
from zero_hub.api.forges.status.check_results import checks_ended
from zero_hub.api.forges.status.cursor import ForgeCursor, SeenChecks, SeenVerdict
from zero_hub.api.forges.status.item_events import merged_events, seen_item, update_item
from zero_hub.api.forges.status.merge_events import new_queue_exit, update_merge
from zero_hub.api.forges.status.summary import describe, open_problems
from zero_hub.api.forges.status.verdict import next_change, pull_status, update_verdict

__all__ = [
    "AFTER_MERGE_SECONDS",
    "ANYONE",
    "DELETED",
    "ActionKind",
    "AuthorTrust",
    "BranchHealth",
    "CheckEvidence",
    "CheckLists",
    "CheckOutcome",
    "CheckSnapshot",
    "CommentTexts",
    "CommitSnapshot",
    "ConversationUpdate",
    "DiffPlace",
    "EventChanges",
    "EventRef",
    "FailedStep",
    "ForgeComment",
    "ForgeCursor",
    "ForgeDialect",
    "ItemAction",
    "ItemSnapshot",
    "ItemState",
    "ListedItem",
    "LogExcerpt",
    "MergeRules",
    "MergeSnapshot",
    "MergeState",
    "PrintedLink",
    "PullDetails",
    "PushSnapshot",
    "PushedBranch",
    "QueueExit",
    "Reflog",
    "ReviewStance",
    "ReviewThread",
    "RunGit",
    "SearchCondition",
    "SearchCursor",
    "SearchResults",
    "SeenCheck",
    "SeenChecks",
    "SeenConversation",
    "SeenItem",
    "SeenReview",
    "SeenVerdict",
    "TextVersion",
    "base_recovered",
    "bots_are_done",
    "broken_by_merge",
    "check_match_count",
    "checks_ended",
    "checks_to_explain",
    "describe",
    "digest",
    "dismissal_event",
    "dump",
    "is_reply_to",
    "log_excerpt",
    "made_by",
    "merged_events",
    "new_queue_exit",
    "next_change",
    "open_problems",
    "printable",
    "printed_links",
    "pull_status",
    "pushed_branches",
    "read_reflog",
    "ref_of",
    "revert_events",
    "seen_item",
    "thread_key",
    "thumbs_up_event",
    "update_checks",
    "update_item",
    "update_merge",
    "update_merge_commit",
    "update_verdict",
    "visible",
]
