"""What is the same for every CLI in telling why it cannot go on."""

import re

from zero_hub.api.agents.reports import Cause, Ending, Outcome
from zero_hub.api.errors import InvalidInput

_NO_CREDIT = re.compile(
    r"insufficient[_ ](?:quota|balance|credits|funds)|exceeded your current quota"
    r"|plan and billing details|credit balance is too low|out of credits|credits are depleted",
    re.IGNORECASE,
)
# Google words its limits for a minute as OpenAI words the end of credit, but links to this page.
_ONLY_A_RATE_LIMIT = "gemini-api/docs/rate-limits"
_CONTENT = re.compile(
    r"(?:prompt|input|message|string) (?:is )?too (?:long|large)|context[_ ](?:length|window)"
    r"|(?:content|usage)[_ ](?:filter|polic|management)|invalid[_ ](?:prompt|image)"
    r"|process (?:the )?image|valid image|unsupported image|image exceeds",
    re.IGNORECASE,
)


def model_failure(name: str, message: str, status: int | None = None) -> Outcome | None:
    """The outcome if a model's error says that credit has run out, or that it refuses the input."""
    if status == 402 or (_NO_CREDIT.search(message) and _ONLY_A_RATE_LIMIT not in message):
        text = f"{name} has no credit. ({message})"
        return Outcome(Ending.FAILED, text, retry=False, cause=Cause.NO_CREDIT)
    if status == 413 or (status in (None, 400, 422) and _CONTENT.search(message)):
        return input_refused(name, message)
    return None


def signed_out(name: str, sign_in: str, message: str) -> Outcome:
    """The outcome if the model refuses the CLI's sign-in. `sign_in` is a sentence on how to."""
    text = f"{name} is signed out. {sign_in} ({message})"
    return Outcome(Ending.FAILED, text, retry=False, cause=Cause.SIGNED_OUT)


def input_refused(name: str, message: str) -> Outcome:
    """The outcome for input that the model will never take, such as one that is too long."""
    text = f"{name}'s model refused the input. ({message})"
    return Outcome(Ending.FAILED, text, retry=False, cause=Cause.REFUSED)


def hook_blocked(name: str, reason: str) -> Outcome:
    """The outcome for a prompt that one of the person's hooks kept from the model."""
    text = f"A hook of yours in {name} blocked the message, so no model saw it. ({reason})"
    return Outcome(Ending.FAILED, text, retry=False, taken=False, cause=Cause.BLOCKED)


def require_version(name: str, found: str, lowest: str, install: str) -> None:
    """Refuse a CLI that is older than `lowest`. A build from source, numbered 0.0.0, passes."""
    have, need = ([int(n) for n in re.findall(r"\d+", each)[:3]] for each in (found, lowest))
    if any(have) and have < need:
        raise InvalidInput(
            f"{name} {found} is older than {lowest}, the lowest version that Zero can run safely.",
            install,
            code="provider_too_old",
        )
