"""Has the person judge what Codex's reviewer could not, as when its model is unreachable.

Codex has refused the call by then. So the model is told the answer and makes the call again, and
until it has, Codex's requests come to us in place of the reviewer.
"""

import contextlib

from zero_codex import parser
from zero_codex.thread import CodexThread
from zero_hub.api import JsonRpcClient, JsonRpcError, quote
from zero_hub.api.agents import AskState, Host, Json, permission_card, words_for_no, words_for_yes

_FAILED = "Automatic approval review failed"


def has_failed(review: Json) -> bool:
    return review["status"] == "timedOut" or (review.get("rationale") or "").startswith(_FAILED)


def subject(action: Json) -> tuple[str, str]:
    """The command and its folder, which are alike in a review and in a request for approval."""
    return action.get("command") or "", action.get("cwd") or ""


class FailedReviews:
    def __init__(self, thread: CodexThread, rpc: JsonRpcClient, host: Host) -> None:
        self.asking = 0
        """How many cards are open."""
        self._approved: set[tuple[str, str]] = set()
        self._thread = thread
        self._rpc = rpc
        self._host = host

    async def ask(self, failed: Json) -> str:
        """Ask the person, and give what to tell the model."""
        action, self._thread.asks_person = failed["action"], True
        command = parser.unwrap_shell(subject(action)[0])
        why = f"Codex's reviewer gave no verdict. {failed['review'].get('rationale') or ''}"
        question = "Run this command?" if command else "Allow this?"
        card = permission_card(question, command or action, why=why)
        self.asking += 1
        try:
            with contextlib.suppress(JsonRpcError):  # the turn has ended
                turn = {key: failed[key] for key in ("threadId", "turnId")}
                await self._rpc.call("turn/settings/update", turn | {"approvalsReviewer": "user"})
            answer = await self._host.ask(card)
        finally:
            self.asking -= 1
        words = words_for_no(answer)
        if answer.state is AskState.ANSWERED:
            self._approved.add(subject(action))
            words = f"{words_for_yes(answer) or 'Your person said yes.'} Make the same call again."
        return f"[zero] The reviewer could not judge this call. {words}\n{quote(card.code)}"

    def use_approval(self, request: Json) -> bool:
        """Whether the person has just approved this very command. That holds once."""
        approved = request.get("command") and subject(request) in self._approved
        if not approved or parser.asks_for_more(request):
            return False
        self._approved.remove(subject(request))
        return True

    def reset(self) -> None:
        """Give the reviewer its job back, unless the person is still being asked."""
        if not self.asking:
            self._approved.clear()
            self._thread.asks_person = False
