"""What a provider imports, beside `zero_hub.api`."""

from zero_hub.api.agents.approval_cards import (
    ONLY_PLAN,
    options_card,
    permission_card,
    picks,
    plan_card,
    questions_card,
    words_for_no,
    words_for_yes,
)
from zero_hub.api.agents.asks import Answer, AskKind, AskState, Card, Part
from zero_hub.api.agents.conversation import HISTORY_LOST, Conversation
from zero_hub.api.agents.ending_line import split_ending
from zero_hub.api.agents.folder_programs import FolderPrograms, Project, active_prompts, folder_text
from zero_hub.api.agents.launch import GENERAL_TOOL, Launch, Program, Prompt
from zero_hub.api.agents.process_output import communicate
from zero_hub.api.agents.processes import (
    Child,
    Json,
    describe_exit,
    encoded_image,
    json_object,
    output_of,
    run_briefly,
)
from zero_hub.api.agents.profiles import Action, Profile, Rule, Tool, fold_path
from zero_hub.api.agents.providers import Agent, Host, Model, Outside, Provider
from zero_hub.api.agents.reports import (
    Asked,
    Background,
    Ending,
    Exited,
    Granted,
    Limit,
    Outcome,
    OwnTurn,
    Report,
    Said,
    SessionId,
    Spent,
    Stalled,
    Typed,
    Usage,
)
from zero_hub.api.agents.screen import Screen
from zero_hub.api.agents.server_entry import ServerEntry
from zero_hub.api.agents.shell import LONGEST_WAIT_SECONDS, WAITS_FOR_ZERO, calls_zero

__all__ = [
    "GENERAL_TOOL",
    "HISTORY_LOST",
    "LONGEST_WAIT_SECONDS",
    "ONLY_PLAN",
    "WAITS_FOR_ZERO",
    "Action",
    "Agent",
    "Answer",
    "AskKind",
    "AskState",
    "Asked",
    "Background",
    "Card",
    "Child",
    "Conversation",
    "Ending",
    "Exited",
    "FolderPrograms",
    "Granted",
    "Host",
    "Json",
    "Launch",
    "Limit",
    "Model",
    "Outcome",
    "Outside",
    "OwnTurn",
    "Part",
    "Profile",
    "Program",
    "Project",
    "Prompt",
    "Provider",
    "Report",
    "Rule",
    "Said",
    "Screen",
    "ServerEntry",
    "SessionId",
    "Spent",
    "Stalled",
    "Tool",
    "Typed",
    "Usage",
    "active_prompts",
    "calls_zero",
    "communicate",
    "describe_exit",
    "encoded_image",
    "fold_path",
    "folder_text",
    "json_object",
    "options_card",
    "output_of",
    "permission_card",
    "picks",
    "plan_card",
    "questions_card",
    "run_briefly",
    "split_ending",
    "words_for_no",
    "words_for_yes",
]
