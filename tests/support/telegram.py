"""A stand-in for Telegram's Bot API on loopback, with its limits, offsets and conflicts."""

import json
import re
import threading
import time
from itertools import count

from tests.support.answering import Answering

TOKEN = "4242:not-a-real_token-of-any-bot-at-all"
ALICE, MALLORY = 1001, 6006
_KEPT_SECONDS = {"callback_query": 150, "message": 24 * 3600}
_TOAST_SECONDS = 15
_SELF_LINKING = re.compile(r"https?://\S+|(?<!\w)[@/#]\w+")


class BotRefusal(Exception):
    def __init__(self, status, description, **parameters):
        more = {"parameters": parameters} if parameters else {}
        body = {"ok": False, "error_code": status, "description": description, **more}
        self.answer = status, {}, body


def _bad(why):
    return BotRefusal(400, f"Bad Request: {why}")


def _units(text):
    return len(text.encode("utf-16-le")) // 2


class Telegram(Answering):
    """`before_call(method, params)` may raise a `BotRefusal`. `sent` has the bot's messages."""

    def __init__(self):
        super().__init__()
        self.url = self.url.removesuffix("/api/")
        self.token = TOKEN
        self.now = time.time
        self.before_call = lambda method, params: None
        self.webhook = ""
        self.blocked = False
        self.calls, self.sent, self.toasts, self.commands = [], [], [], []
        self.pending = []
        """Each update that no offset has confirmed, with when it expires."""
        self.update_ids = count(700_000)
        self.message_ids = count(1)
        self._chats = set()
        self._taps = {}
        self._poll = None
        self._changed = threading.Condition()

    def close(self):
        self.interrupt_poll()
        super().close()

    def interrupt_poll(self):
        """What a second program's `getUpdates` does to one that is waiting."""
        with self._changed:
            self._poll = None
            self._changed.notify_all()

    @property
    def polled(self):
        return self._poll is not None

    def type(self, text, user=ALICE, reply_to=None, **more):
        self._chats.add(user)
        message = self._message(user, user) | ({"text": text} if text else {}) | more
        if reply_to:
            message["reply_to_message"] = reply_to
        self._queue("message", message)

    def tap(self, message, value, user=ALICE):
        key = str(len(self._taps) + 1)
        self._taps[key] = self.now()
        tap = {"id": key, "from": self._user(user), "chat_instance": "1", "data": value}
        self._queue("callback_query", tap | {"message": dict(message)})

    def buttons(self, message):
        rows = message.get("reply_markup", {}).get("inline_keyboard", [])
        return {button["text"]: button["callback_data"] for row in rows for button in row}

    def find(self, words):
        return next((message for message in self.sent[::-1] if words in message["shown"]), None)

    def answer(self, path, headers, body):
        bot, _, method = path[1:].partition("/")
        params = json.loads(body or "{}")
        try:
            with self._changed:
                self.calls.append((method, params))
                if bot != f"bot{self.token}":
                    raise BotRefusal(401, "Unauthorized")
                self.before_call(method, params)
                return 200, {}, {"ok": True, "result": getattr(self, "_" + method)(**params)}
        except BotRefusal as refusal:
            return refusal.answer

    def _getMe(self):
        return self._user(int(self.token.partition(":")[0])) | {"username": "night_bot"}

    def _getWebhookInfo(self):
        waiting = {"pending_update_count": len(self.pending)}
        return {"url": self.webhook, "has_custom_certificate": False, **waiting}

    def _setMyCommands(self, commands):
        self.commands = [each["command"] for each in commands]
        return True

    def _getUpdates(self, timeout=0, offset=0, allowed_updates=()):
        if self.webhook:
            raise BotRefusal(409, "Conflict: can't use getUpdates method while webhook is active")
        self.pending = [
            (update, expiry)
            for update, expiry in self.pending
            if update["update_id"] >= offset and expiry > self.now()
        ]
        mine = self._poll = object()
        self._changed.notify_all()
        self._changed.wait_for(lambda: self.pending or self._poll is not mine, min(timeout, 50))
        if self._poll is not mine:
            raise BotRefusal(409, "Conflict: terminated by other getUpdates request")
        self._poll = None
        return [update for update, _ in self.pending[:100]]

    def _sendMessage(self, chat_id, reply_parameters=None, **content):
        if int(chat_id) not in self._chats:
            raise _bad("chat not found")
        if self.blocked:
            raise BotRefusal(403, "Forbidden: bot was blocked by the user")
        message = self._message(int(chat_id), self._getMe()["id"]) | self._content(**content)
        self.sent.append(message)
        return message

    def _editMessageText(self, chat_id, message_id, **content):
        place = int(chat_id), message_id
        found = [m for m in self.sent if (m["chat"]["id"], m["message_id"]) == place]
        if not found:
            raise _bad("message to edit not found")
        if found[0] | (new := self._content(**content)) == found[0]:
            raise _bad("message is not modified")
        found[0].update(new)
        return found[0]

    def _answerCallbackQuery(self, callback_query_id, text=""):
        if self.now() > self._taps[callback_query_id] + _TOAST_SECONDS:
            raise _bad("query is too old and response timeout expired or query ID is invalid")
        if _units(text) > 200:
            raise _bad("MESSAGE_TOO_LONG")
        self.toasts.append(text)
        return True

    def _content(self, text, entities=(), link_preview_options=None, reply_markup=None):
        """`links` is what Telegram would make tappable by itself: none within `code` or `pre`."""
        if not text.strip():
            raise _bad("message text is empty")
        if _units(text) > 4096:
            raise _bad("message is too long")
        spans = [(each["offset"], each["offset"] + each["length"]) for each in entities]
        if any(end > _units(text) for _, end in spans):
            raise _bad("entity ends after the end of the text")
        shown = {"text": text, "entities": list(entities), "reply_markup": reply_markup or {}}
        if any(not 1 <= len(value.encode()) <= 64 for value in self.buttons(shown).values()):
            raise _bad("BUTTON_DATA_INVALID")
        code = [s for s, e in zip(spans, entities, strict=True) if e["type"] in ("code", "pre")]
        links = [
            found[0]
            for found in _SELF_LINKING.finditer(text)
            if not any(start <= _units(text[: found.start()]) < end for start, end in code)
        ]
        return shown | {
            "shown": text,
            "links": links,
            "link_preview_options": link_preview_options or {},
        }

    def _user(self, user):
        return {"id": user, "is_bot": user not in (ALICE, MALLORY), "first_name": "Someone"}

    def _message(self, chat, user):
        where = {"chat": {"id": chat, "type": "private"}, "from": self._user(user)}
        return {"message_id": next(self.message_ids), "date": int(self.now()), **where}

    def _queue(self, kind, content):
        with self._changed:
            update = {"update_id": next(self.update_ids), kind: content}
            self.pending.append((update, self.now() + _KEPT_SECONDS[kind]))
            self._changed.notify_all()
