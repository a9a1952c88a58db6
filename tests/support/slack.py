"""A stand-in for Slack on loopback, with what `emulate` lacks: `oldest`, paging of replies,
`latest_reply`, guests, rate limits, failures and Socket Mode."""

import json
import threading
import time
from contextlib import suppress
from socket import SHUT_RDWR
from urllib.parse import parse_qsl

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support.answering import Answering

TOKEN = "xoxp-not-a-real-token"
APP_TOKEN = "xapp-not-a-real-token"
SCOPES = "channels:history,channels:read,groups:history,groups:read,users:read,chat:write"
SCOPES += ",files:read,search:read,im:history,mpim:history"


class Refusal(Exception):
    def __init__(self, error, status=200, headers=None, **more):
        self.answer = status, headers or {}, {"ok": False, "error": error, **more}


class Slack(Answering):
    """The token is alice's. `before_call(method, params)` may raise a `Refusal` to fail a call."""

    def __init__(self):
        super().__init__()
        self.now = time.time
        self.scopes = SCOPES
        self.page_size = 1000
        self.before_call = lambda method, params: None
        self.pushing = True
        self.per_minute = {}
        """By method, how many calls a minute are let through."""
        self.files = {}
        self._windows = {}
        self.calls = []
        self.sockets = []
        self.acknowledged = []
        self.users = {
            "UALICE": {"name": "alice", "team_id": "T1"},
            "UBOB": {"name": "bob", "team_id": "T1", "profile": {"display_name": "Bob"}},
            "UGUEST": {"name": "gus", "team_id": "T1", "is_restricted": True},
            "UOTHER": {"name": "olga", "team_id": "T2"},
        }
        self.channels = {
            "CGENERAL": {"name": "general", "is_private": False},
            "CREVIEWS": {"name": "reviews", "is_private": False},
            "CSECRET": {"name": "secret", "is_private": True},
            "DBOB": {"is_im": True},
        }
        self.messages = {channel: {} for channel in self.channels}
        self._last = 0
        self._lock = threading.RLock()
        self._socket_server = serve(self._connected, "127.0.0.1", 0, close_timeout=0.1)
        threading.Thread(target=self._socket_server.serve_forever, daemon=True).start()

    def close(self):
        self.drop_sockets()
        self._socket_server.shutdown()
        super().close()

    def link(self, channel, ts=""):
        return f"https://acme.slack.com/archives/{channel}" + (ts and f"/p{ts.replace('.', '')}")

    def post(self, text, user="UBOB", channel="CREVIEWS", thread=None, **more):
        with self._lock:
            ts = self._stamp()
            given = {"type": "message", "ts": ts, "text": text, "user": user, "thread_ts": thread}
            message = {key: value for key, value in (given | more).items() if value is not None}
            self.messages[channel][ts] = message
        self._push(channel, message)
        return ts

    def change(self, ts, channel="CREVIEWS", **fields):
        with self._lock:
            message = self.messages[channel][ts] = self.messages[channel][ts] | fields
            event = {"subtype": "message_changed", "message": message, "ts": self._stamp()}
        self._push(channel, event)

    def delete(self, ts, channel="CREVIEWS"):
        with self._lock:
            gone = {"previous_message": self.messages[channel].pop(ts), "ts": self._stamp()}
        self._push(channel, {"subtype": "message_deleted", "deleted_ts": ts, **gone})

    def limit_as_outside_the_marketplace(self):
        """One call a minute, with 15 messages, for history and for replies."""
        self.page_size = 15
        self.per_minute |= {"conversations.history": 1, "conversations.replies": 1}

    def share(self, name, content, channel="CREVIEWS", thread=None):
        key = f"F{len(self.files) + 1}"
        file = {"id": key, "name": name, "permalink": f"https://acme.slack.com/files/UBOB/{key}"}
        ts = self.post("", channel=channel, thread=thread, subtype="file_share", files=[file])
        kind = "public" if self.channels[channel].get("is_private") is False else "private"
        shares = {kind: {channel: [{"ts": ts, "thread_ts": thread}]}}
        self.files[key] = file | {"shares": shares, "url_private": self.url + key}, content
        return key

    def count(self, method):
        return sum(called == method for called, _ in self.calls)

    def send(self, frame):
        for socket in self.sockets[-1:]:
            with suppress(ConnectionClosed):
                socket.send(json.dumps(frame))

    def drop_sockets(self):
        for socket in self.sockets:
            with suppress(OSError):
                socket.socket.shutdown(SHUT_RDWR)  # with no close frame

    def answer(self, path, headers, body):
        method, params = path.rpartition("/")[2], dict(parse_qsl(body.decode()))
        token = APP_TOKEN if method == "apps.connections.open" else TOKEN
        try:
            with self._lock:
                self.calls.append((method, params))
                if headers["Authorization"] != f"Bearer {token}":
                    raise Refusal("invalid_auth")
                if method in self.files:
                    return 200, {"Content-Type": "image/png"}, self.files[method][1]
                self.before_call(method, params)
                self._count_call(method)
                if "channel" in params and params["channel"] not in self.channels:
                    raise Refusal("channel_not_found")
                data = getattr(self, "_" + method.replace(".", "_"))(**params)
        except Refusal as refusal:
            return refusal.answer
        return 200, {"X-OAuth-Scopes": self.scopes}, {"ok": True, **data}

    def _count_call(self, method):
        since, used = self._windows.get(method, (0, 0))
        if self.now() >= since + 60:
            since, used = self.now(), 0
        if method in self.per_minute:
            if used >= self.per_minute[method]:
                raise Refusal("ratelimited", 429, {"Retry-After": int(since + 61 - self.now())})
            self._windows[method] = since, used + 1

    def _files_info(self, file):
        self._need("files:read")
        if file not in self.files:
            raise Refusal("file_not_found")
        return {"file": self.files[file][0]}

    def _auth_test(self):
        me = {"user": "alice", "user_id": "UALICE", "team": "Acme", "team_id": "T1"}
        return {"url": "https://acme.slack.com/", **me}

    def _apps_connections_open(self):
        return {"url": f"ws://127.0.0.1:{self._socket_server.socket.getsockname()[1]}/link"}

    def _users_info(self, user):
        self._need("users:read")
        if user not in self.users:
            raise Refusal("user_not_found")
        return {"user": {"id": user, **self.users[user]}}

    def _conversations_info(self, channel):
        self._need("channels:read")
        return {"channel": {"id": channel, **self.channels[channel]}}

    def _conversations_list(self, types, limit, exclude_archived, cursor="0"):
        private = types == "private_channel"
        self._need("groups:read" if private else "channels:read")
        found = [{"id": i, **c} for i, c in self.channels.items() if c.get("is_private") == private]
        return self._page("channels", found, limit, cursor)

    def _conversations_history(self, channel, limit, oldest="0", cursor="0"):
        shown = [
            self._with_replies(channel, message)
            for ts, message in reversed(self.messages[channel].items())
            if float(ts) > float(oldest)
            and ("thread_ts" not in message or message.get("subtype") == "thread_broadcast")
        ]
        return self._page("messages", shown, limit, cursor)

    def _conversations_replies(self, channel, ts, limit, oldest="0", cursor="0"):
        if ts not in self.messages[channel]:
            raise Refusal("thread_not_found")
        later = [m for m in self._replies(channel, ts) if float(m["ts"]) > float(oldest)]
        page = self._page("messages", later, limit, cursor)
        page["messages"].insert(0, self._with_replies(channel, self.messages[channel][ts]))
        return page

    def _chat_postMessage(self, channel, thread_ts, text):
        self._need("chat:write")
        return {"channel": channel, "ts": self.post(text, "UALICE", channel, thread_ts)}

    def _replies(self, channel, root):
        return [m for m in self.messages[channel].values() if m.get("thread_ts") == root]

    def _with_replies(self, channel, message):
        if replies := self._replies(channel, message["ts"]):
            counts = {"reply_count": len(replies), "latest_reply": replies[-1]["ts"]}
            return {**message, "thread_ts": message["ts"], **counts}
        return message

    def _page(self, name, things, limit, cursor):
        end = int(cursor) + min(int(limit), self.page_size)
        more = {"next_cursor": str(end) if end < len(things) else ""}
        page = {name: things[int(cursor) : end], "response_metadata": more}
        return page | ({"has_more": end < len(things)} if name == "messages" else {})

    def _need(self, scope):
        if scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope, provided=self.scopes)

    def _stamp(self):
        self._last = max(self._last + 1, int(self.now() * 1e6))
        return f"{self._last // 10**6}.{self._last % 10**6:06}"

    def _push(self, channel, event):
        if self.pushing:
            payload = {"event": {"type": "message", "channel": channel, **event}}
            self.send({"type": "events_api", "envelope_id": event["ts"], "payload": payload})

    def _connected(self, socket):
        self.sockets.append(socket)
        with suppress(ConnectionClosed):
            socket.send(json.dumps({"type": "hello", "num_connections": 1}))
            for frame in socket:
                self.acknowledged.append(json.loads(frame)["envelope_id"])
