"""What a plugin imports from Zero Hub. What only a provider needs is in `zero_hub.api.agents`."""

from typer import Argument, Option

from zero_hub.api.commands import (
    Caller,
    Command,
    QuoteOption,
    Result,
    SessionOption,
    TaskInfo,
    command,
)
from zero_hub.api.context import Context, FollowInfo, Secret, Settings
from zero_hub.api.errors import (
    InvalidInput,
    NotAllowed,
    NotFound,
    NothingYet,
    Trouble,
    TryLater,
    ZeroError,
)
from zero_hub.api.forge_settings import ForgeHostSettings, ForgeSettings, ForgeWebhookSettings
from zero_hub.api.forge_source import ForgeSource
from zero_hub.api.hooks import API_VERSION, Hooks, Service, hookimpl
from zero_hub.api.http import Response, ResponseCache, parse_retry_after
from zero_hub.api.item_claims import ItemClaims, ItemProgress
from zero_hub.api.json_rpc import JsonRpcClient, JsonRpcError
from zero_hub.api.network import connection_remedy, new_tls_context, proxy_for
from zero_hub.api.notifiers import Button, Channel, Notice, Notifier
from zero_hub.api.pages import PageAction, PageDetail, PageRow, WindowPage
from zero_hub.api.phone import Pairing, Phone
from zero_hub.api.pulls import (
    Blocker,
    BlockerKind,
    CheckSummary,
    PullStatus,
    ReviewSummary,
    WaitsFor,
)
from zero_hub.api.rights import Effect, Permission
from zero_hub.api.sources import (
    ALL_CLEAR,
    NEVER,
    Batch,
    Event,
    Item,
    MergeResult,
    OwnTopic,
    Posted,
    Source,
)
from zero_hub.api.text import (
    columns,
    format_duration,
    one_line,
    parse_duration,
    plain,
    quote,
    shorten,
)
from zero_hub.api.tool_calls import Doings, ToolCall
from zero_hub.api.webhooks import LOOPBACK_HOSTS, WebhookRefusal, WebhookRequest, serve_webhook
from zero_hub.git_variables import GIT_LOCATION_VARIABLES
from zero_hub.plurals import counted

__all__ = [
    "ALL_CLEAR",
    "API_VERSION",
    "GIT_LOCATION_VARIABLES",
    "LOOPBACK_HOSTS",
    "NEVER",
    "Argument",
    "Batch",
    "Blocker",
    "BlockerKind",
    "Button",
    "Caller",
    "Channel",
    "CheckSummary",
    "Command",
    "Context",
    "Doings",
    "Effect",
    "Event",
    "FollowInfo",
    "ForgeHostSettings",
    "ForgeSettings",
    "ForgeSource",
    "ForgeWebhookSettings",
    "Hooks",
    "InvalidInput",
    "Item",
    "ItemClaims",
    "ItemProgress",
    "JsonRpcClient",
    "JsonRpcError",
    "MergeResult",
    "NotAllowed",
    "NotFound",
    "NothingYet",
    "Notice",
    "Notifier",
    "Option",
    "OwnTopic",
    "PageAction",
    "PageDetail",
    "PageRow",
    "Pairing",
    "Permission",
    "Phone",
    "Posted",
    "PullStatus",
    "QuoteOption",
    "Response",
    "ResponseCache",
    "Result",
    "ReviewSummary",
    "Secret",
    "Service",
    "SessionOption",
    "Settings",
    "Source",
    "TaskInfo",
    "ToolCall",
    "Trouble",
    "TryLater",
    "WaitsFor",
    "WebhookRefusal",
    "WebhookRequest",
    "WindowPage",
    "ZeroError",
    "columns",
    "command",
    "connection_remedy",
    "counted",
    "format_duration",
    "hookimpl",
    "new_tls_context",
    "one_line",
    "parse_duration",
    "parse_retry_after",
    "plain",
    "proxy_for",
    "quote",
    "serve_webhook",
    "shorten",
]
