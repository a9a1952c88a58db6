"""What is outside the hub: stand-ins that answer at once, and a real git, nats-server and ntfy."""

import json
import shlex
import subprocess
import sys
import urllib.request
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

from tests.support.chats import TOKENS
from tests.support.git import repository
from tests.support.github_standin import FullStandIn
from tests.support.linear import KEY, Linear
from tests.support.nats_server import NatsServer, join
from tests.support.ntfy import NtfyServer
from tests.support.slack import TOKEN as SLACK_TOKEN
from tests.support.slack_bot import SlackWithBot
from tests.support.telegram import Telegram
from zero_github.standin.server import TOKEN
from zero_hub.testing import Daemon

_CLAUDE = """
case "$*" in
  --version) echo 2.99.0 ;;
  "auth status") echo '{"loggedIn": true}' ;;
  *--json) echo [] ;;
  *stream-json*) read -r _; echo '{"type": "control_response", "response": {}}' ;;
esac
"""
_BROWSER = """
import json, sys
result = {"tools": [{"name": "browser_snapshot", "inputSchema": {}}], "content": []}
for asked in map(json.loads, sys.stdin):
    if "id" in asked:
        print(json.dumps({"id": asked["id"], "result": result}), flush=True)
"""


class StandIns(ExitStack):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self.github = self.enter_context(FullStandIn())
        self.linear = self.enter_context(closing(Linear()))
        self.slack = self.enter_context(closing(SlackWithBot()))
        self.telegram = self.enter_context(closing(Telegram()))
        self.ntfy = self.enter_context(closing(NtfyServer(root / "ntfy")))
        self.nats = NatsServer(root / "nats")
        self.callback(self.nats.kill)
        self.nats.start()
        self._bin, self._ran = root / "bin", root / "ran"
        self._bin.mkdir()
        for name, script in [("claude", _CLAUDE), ("systemctl", ""), ("launchctl", "")]:
            noting = f'echo "$0 $*" >> {shlex.quote(str(self._ran))}'
            (self._bin / name).write_text(f"#!/bin/sh\n{noting}\n{script}")
            (self._bin / name).chmod(0o755)
        self.video = root / "clip.mp4"
        self.ffmpeg("-f", "lavfi", "-i", "testsrc=duration=2:size=640x360", self.video)

    def prepare(self, hub: Daemon) -> None:
        """Before the hub's start, so that it can reach none but these."""
        hub.env |= {**self.github.env, "LINEAR_API_KEY": KEY, "SLACK_TOKEN": SLACK_TOKEN}
        hub.env |= TOKENS
        hub.env["PATH"] = f"{self._bin}:{hub.env['PATH']}"
        absent = {"command": [str(self._bin / "absent")]}
        hub.configure(
            github=self.github.settings,
            linear={"api_url": self.linear.url},
            slack={"api_url": self.slack.url},
            telegram={"api_url": self.telegram.url},
            browser={"command": [sys.executable, "-c", _BROWSER], "executable": "true"},
            providers={"codex": absent, "opencode": absent},
        )
        repository(hub.folder)

    def join_team(self, hub: Daemon) -> None:
        join(hub, self.nats, "desk")

    def conversation(self, hub: Daemon) -> str:
        """The session id of a new conversation of Claude Code's."""
        session = str(uuid.uuid4())
        file = Path(hub.env["HOME"], f".claude/projects/work/{session}.jsonl")
        file.parent.mkdir(parents=True, exist_ok=True)
        row = {"uuid": "1", "type": "user", "cwd": str(hub.folder), "message": {"content": "Hi"}}
        file.write_text(json.dumps(row) + "\n")
        return session

    def forget_programs(self) -> None:
        self._ran.write_text("")

    def run_programs_again(self) -> None:
        """Those that have been run since `forget_programs`."""
        for line in self._ran.read_text().splitlines():
            subprocess.run(line.split(), env={}, input=b"\n", capture_output=True, check=True)

    def ask_github_again(self) -> None:
        """As many requests as it has had since they were last cleared."""
        for _ in list(self.github.requests):
            _fetch(f"{self.github.url}/user", f"Bearer {TOKEN}")

    def ask_linear(self) -> None:
        query = {"query": '{ issue(id: "ENG-1") { title description } }', "variables": {}}
        _fetch(self.linear.url, KEY, json.dumps(query).encode())

    def ask_slack(self) -> None:
        for method, body in [("files.info", b"file=F1"), ("F1", None)]:
            _fetch(self.slack.url + method, f"Bearer {SLACK_TOKEN}", body)

    def check_slack_bot(self) -> None:
        bot, app = (
            f"Bearer {TOKENS[name]}" for name in ("ZERO_SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")
        )
        _fetch(self.slack.url + "auth.test", bot, b"")
        _fetch(self.slack.url + "bots.info", bot, b"bot=BZERO")
        _fetch(self.slack.url + "apps.connections.open", app, b"")

    def check_telegram_bot(self) -> None:
        calls = {"getMe": b"{}", "getWebhookInfo": b"{}", "setMyCommands": b'{"commands": []}'}
        for method, body in calls.items():
            _fetch(f"{self.telegram.url}/bot{self.telegram.token}/{method}", "", body)

    def post_to_ntfy(self) -> None:
        _fetch(f"{self.ntfy.url}/direct", "", b"A test card")

    def ask_nats(self) -> None:
        self.nats.client(lambda connection: connection.jetstream().account_info())

    def ffmpeg(self, *argv: str | Path) -> None:
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *argv], check=True)


def _fetch(url: str, token: str, body: bytes | None = None) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, body, {"Authorization": token})) as answer:
        answer.read()
