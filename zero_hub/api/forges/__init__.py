"""What every forge's plugin shares. A plugin reads a pull request; this says what it means.

A plugin subclasses `zero_hub.api.ForgeSource`, and gives it a `Forge`: plain reads and writes that
return the types below. Import this only in the module that has the `Forge`, so that a hub which
never uses the forge starts without it.

The rest is what that source is built from, for a plugin that reads in a way of its own.
"""

from zero_hub.api.forges.attribution.dialect import ForgeDialect
from zero_hub.api.forges.attribution.events import made_by
from zero_hub.api.forges.attribution.links_and_branches import (
    PrintedLink,
    PushedBranch,
    printed_links,
    pushed_branches,
)
from zero_hub.api.forges.attribution.reflog import Reflog, RunGit, read_reflog
from zero_hub.api.forges.bots import bots_are_done
from zero_hub.api.forges.client import (
    AnswerTimeout,
    ApiRefusal,
    ForgeClient,
    RateLimited,
    RatePause,
    TokenDoubted,
    if_visible,
)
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
from zero_hub.api.forges.driver.checkout_targets import target_in_checkout
from zero_hub.api.forges.driver.forge_driver import ForgeDriver as ForgeDriver
from zero_hub.api.forges.driver.merge import merge_refusal
from zero_hub.api.forges.driver.own_pulls import OwnPullFinder
from zero_hub.api.forges.driver.pull_lookup import PullLookup
from zero_hub.api.forges.driver.topic_read import TopicRead, describe_gaps, gather_evidence, is_due
from zero_hub.api.forges.driver.webhooks import WebhookFormat, serve_deliveries, serve_forever
from zero_hub.api.forges.forge import (
    BranchPull,
    Forge,
    ForgeConversation,
    ItemChange,
    ItemHistory,
    NotSupported,
    PostedComment,
    SearchMatch,
    WebhookHint,
)
from zero_hub.api.forges.lists.branch import BranchHealth
from zero_hub.api.forges.lists.items import (
    ANYONE,
    ActionKind,
    ItemAction,
    ListedItem,
    SearchCondition,
    TextVersion,
    mentioned_in,
)
from zero_hub.api.forges.lists.search import (
    MOST_MATCHES,
    SearchCursor,
    SearchResults,
    check_match_count,
    search_conditions,
)
from zero_hub.api.forges.logs import FailedStep, LogExcerpt, log_excerpt
from zero_hub.api.forges.markup import outside_code, printable, visible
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
from zero_hub.api.forges.targets.checkout import any_remote, forge_remotes, program_output, run_git
from zero_hub.api.forges.targets.items import ItemTarget, commit_name
from zero_hub.api.forges.targets.links import ForgeLinks
from zero_hub.api.forges.targets.lists import BranchTarget, SearchTarget, new_search

__all__ = [
    "AFTER_MERGE_SECONDS",
    "ANYONE",
    "DELETED",
    "MOST_MATCHES",
    "ActionKind",
    "AnswerTimeout",
    "ApiRefusal",
    "AuthorTrust",
    "BranchHealth",
    "BranchPull",
    "BranchTarget",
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
    "Forge",
    "ForgeClient",
    "ForgeComment",
    "ForgeConversation",
    "ForgeCursor",
    "ForgeDialect",
    "ForgeLinks",
    "ItemAction",
    "ItemChange",
    "ItemHistory",
    "ItemSnapshot",
    "ItemState",
    "ItemTarget",
    "ListedItem",
    "LogExcerpt",
    "MergeRules",
    "MergeSnapshot",
    "MergeState",
    "NotSupported",
    "OwnPullFinder",
    "PostedComment",
    "PrintedLink",
    "PullDetails",
    "PullLookup",
    "PushSnapshot",
    "PushedBranch",
    "QueueExit",
    "RateLimited",
    "RatePause",
    "Reflog",
    "ReviewStance",
    "ReviewThread",
    "RunGit",
    "SearchCondition",
    "SearchCursor",
    "SearchMatch",
    "SearchResults",
    "SearchTarget",
    "SeenCheck",
    "SeenChecks",
    "SeenConversation",
    "SeenItem",
    "SeenReview",
    "SeenVerdict",
    "TextVersion",
    "TokenDoubted",
    "TopicRead",
    "WebhookFormat",
    "WebhookHint",
    "any_remote",
    "base_recovered",
    "bots_are_done",
    "broken_by_merge",
    "check_match_count",
    "checks_ended",
    "checks_to_explain",
    "commit_name",
    "describe",
    "describe_gaps",
    "digest",
    "dismissal_event",
    "dump",
    "forge_remotes",
    "gather_evidence",
    "if_visible",
    "is_due",
    "is_reply_to",
    "log_excerpt",
    "made_by",
    "mentioned_in",
    "merge_refusal",
    "merged_events",
    "new_queue_exit",
    "new_search",
    "next_change",
    "open_problems",
    "outside_code",
    "printable",
    "printed_links",
    "program_output",
    "pull_status",
    "pushed_branches",
    "read_reflog",
    "ref_of",
    "revert_events",
    "run_git",
    "search_conditions",
    "seen_item",
    "serve_deliveries",
    "serve_forever",
    "target_in_checkout",
    "thread_key",
    "thumbs_up_event",
    "update_checks",
    "update_item",
    "update_merge",
    "update_merge_commit",
    "update_verdict",
    "visible",
]
