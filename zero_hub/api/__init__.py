"""All that a plugin may import from Zero Hub."""

from typer import Argument, Option

from zero_hub.api.asks import Answer, AskKind, AskState, Card, Notice, Notifier, Part
from zero_hub.api.commands import Caller, Command, Result, Session, TaskInfo, command
from zero_hub.api.context import Context, FollowInfo, Secret, Settings
from zero_hub.api.errors import InvalidInput, NotAllowed, NotFound, Trouble, TryLater, ZeroError
from zero_hub.api.hooks import Hooks, Service, hookimpl
from zero_hub.api.http import Response
from zero_hub.api.pipes import exchange
from zero_hub.api.providers import (
    Agent,
    Background,
    Ending,
    Exited,
    Host,
    Launch,
    Limit,
    Model,
    Outcome,
    OwnTurn,
    Program,
    Prompt,
    Provider,
    Report,
    Said,
    SessionId,
    Stalled,
    Usage,
)
from zero_hub.api.rights import Effect, Permission
from zero_hub.api.sources import NEVER, Batch, Event, Posted, Source, ToolCall
from zero_hub.api.text import columns, format_duration, one_line, parse_duration, plain, shorten

__all__ = [
    "NEVER",
    "Agent",
    "Answer",
    "Argument",
    "AskKind",
    "AskState",
    "Background",
    "Batch",
    "Caller",
    "Card",
    "Command",
    "Context",
    "Effect",
    "Ending",
    "Event",
    "Exited",
    "FollowInfo",
    "Hooks",
    "Host",
    "InvalidInput",
    "Launch",
    "Limit",
    "Model",
    "NotAllowed",
    "NotFound",
    "Notice",
    "Notifier",
    "Option",
    "Outcome",
    "OwnTurn",
    "Part",
    "Permission",
    "Posted",
    "Program",
    "Prompt",
    "Provider",
    "Report",
    "Response",
    "Result",
    "Said",
    "Secret",
    "Service",
    "Session",
    "SessionId",
    "Settings",
    "Source",
    "Stalled",
    "TaskInfo",
    "ToolCall",
    "Trouble",
    "TryLater",
    "Usage",
    "ZeroError",
    "columns",
    "command",
    "exchange",
    "format_duration",
    "hookimpl",
    "one_line",
    "parse_duration",
    "plain",
    "shorten",
]
