"""The stand-in for Slack, with a bot: direct messages, Block Kit's limits, taps and commands."""

import json
from itertools import count
from urllib.parse import parse_qsl

from tests.support.slack import APP_TOKEN, TOKEN, Refusal, Slack

BOT_TOKEN = "xoxb-not-a-real-token"
APP_TOKEN_OF_THE_BOT = "xapp-1-AZERO-1-not-a-real-token"
BOT_SCOPES = "chat:write,im:write,im:history,users:read,commands"
ALICE, MALLORY = "UALICE", "UGUEST"
_WITH_BOT = {ALICE: "DALICE", MALLORY: "DGUEST"}


class SlackWithBot(Slack):
    """`sent` has the bot's messages, and `toasts` the text of its ephemeral ones."""

    def __init__(self):
        super().__init__()
        self.bot_scopes = BOT_SCOPES
        self.app_id = "AZERO"
        self.sent, self.toasts = [], []
        self._envelopes = count(1)
        for channel in _WITH_BOT.values():
            self.channels[channel], self.messages[channel] = {"is_im": True}, {}

    @property
    def connections(self):
        return sum(socket.state.name == "OPEN" for socket in self.sockets)

    def type(self, text, user=ALICE, reply_to=None, **more):
        thread = reply_to and reply_to["ts"]
        return self.post(text, user, _WITH_BOT[user], thread, **more)

    def tap(self, message, value, user=ALICE):
        action = {"type": "button", "action_id": "answer-0", "value": value}
        where = {"channel": {"id": message["channel"]}, "message": message}
        payload = {"type": "block_actions", "user": {"id": user}, "actions": [action], **where}
        return self._envelope("interactive", payload)

    def slash(self, command, user=ALICE):
        who = {"user_id": user, "channel_id": "CGENERAL", "trigger_id": self._stamp()}
        return self._envelope("slash_commands", {"command": command, "text": "", **who})

    def buttons(self, message):
        rows = [block["elements"] for block in message["blocks"] if block["type"] == "actions"]
        return {button["text"]["text"]: button["value"] for row in rows for button in row}

    def find(self, words):
        return next((message for message in self.sent[::-1] if words in message["shown"]), None)

    def answer(self, path, headers, body):
        if headers["Authorization"] == f"Bearer {APP_TOKEN_OF_THE_BOT}":
            headers = {"Authorization": f"Bearer {APP_TOKEN}"}
        if headers["Authorization"] != f"Bearer {BOT_TOKEN}":
            return super().answer(path, headers, body)
        method, params = path.rpartition("/")[2], dict(parse_qsl(body.decode()))
        if "channel" in params:
            params["channel"] = _WITH_BOT.get(params["channel"], params["channel"])
            if params["channel"] not in _WITH_BOT.values():
                return Refusal("channel_not_found").answer
        if not (own := getattr(self, "_bot_" + method.replace(".", "_"), None)):
            return super().answer(path, {"Authorization": f"Bearer {TOKEN}"}, body)
        try:
            with self._lock:
                self.calls.append((method, params))
                self.before_call(method, params)
                self._count_call(method)
                return 200, {"X-OAuth-Scopes": self.bot_scopes}, {"ok": True, **own(**params)}
        except Refusal as refusal:
            return refusal.answer

    def _bot_auth_test(self):
        return self._auth_test() | {"user": "zero", "user_id": "UZERO", "bot_id": "BZERO"}

    def _bot_bots_info(self, bot):
        return {"bot": {"id": bot, "name": "Zero", "app_id": self.app_id}}

    def _bot_conversations_open(self, users):
        if users not in _WITH_BOT:
            raise Refusal("user_not_found")
        return {"channel": {"id": _WITH_BOT[users]}}

    def _bot_chat_postMessage(self, channel, text, blocks, thread_ts=None, **options):
        content = _content(text, blocks) | {"channel": channel, "options": options}
        ts = self.post(user="UZERO", thread=thread_ts, bot_id="BZERO", **content)
        self.messages[channel][ts]["channel"] = channel
        self.sent.append(self.messages[channel][ts])
        return {"channel": channel, "ts": ts}

    def _bot_chat_postEphemeral(self, channel, user, text, blocks, parse):
        self.toasts.append(_content(text, blocks)["shown"])
        return {"message_ts": self._stamp()}

    def _bot_chat_update(self, channel, ts, text, blocks, parse):
        if ts not in self.messages[channel]:
            raise Refusal("message_not_found")
        self.messages[channel][ts].update(_content(text, blocks))
        return {"channel": channel, "ts": ts}

    def _envelope(self, kind, payload):
        key = f"envelope-{next(self._envelopes)}"
        self.send({"type": kind, "envelope_id": key, "payload": payload})
        return key

    def _push(self, channel, event):
        kind = "im" if channel.startswith("D") else "channel"
        super()._push(channel, event | {"channel_type": kind})


def _content(text, encoded):
    """`shown` is the text that a client shows, which is that of the blocks."""
    blocks, shown = json.loads(encoded), []
    if len(text) > 4000:
        raise Refusal("msg_too_long")
    for block in blocks:
        parts = block["elements"]
        if block["type"] == "actions":
            fits = len({each["action_id"] for each in parts}) == len(parts) <= 25 and all(
                0 < len(each["text"]["text"]) <= 75 and len(each["value"]) <= 2000 for each in parts
            )
        else:
            shown += [element["text"] for part in parts for element in part["elements"]]
            fits = all(shown)
        if not (parts and fits):
            raise Refusal("invalid_blocks")
    if sum(map(len, shown)) > 12_000:
        raise Refusal("msg_blocks_too_long")
    return {"text": text, "blocks": blocks, "shown": "\n".join(shown)}
