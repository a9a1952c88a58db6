"""The demo's agent: a script in place of a model, which speaks the Agent Client Protocol.

Its arguments are the stand-in's address, and a folder in which it records each turn for the demo.
"""

import http.client
import itertools
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]
_RETRY = """\
def upload(file, server):
    for attempt in range(6):
        if server.put(file):
            return True
    return False
"""
_WORK = {
    "Uploads fail on a bad connection": ("Retry failed uploads", "upload.py", _RETRY),
    "Empty files crash the preview": ("Preview empty files", "preview.py", 'EMPTY = "No text"\n'),
    "Drop the old size column": ("Drop the size column", "drop.sql", "ALTER TABLE f DROP size;\n"),
    "Thumbnails are slow": ("Cache thumbnails", "thumbnails.py", "CACHE_SECONDS = 3600\n"),
}
"""For each issue: the pull request's title, and the file that it writes."""
_call_ids = itertools.count()


def answer(prompts: list[str]) -> str:
    issue, prompt, first = prompts[0], prompts[-1], len(prompts) == 1
    title = next((each for each in _WORK if each in issue), None)
    if not (title and prompt.startswith("[zero]")):  # The person typed it in the window.
        return "I am only a script, so I cannot do that. A real agent would."
    subject, file, text = _WORK[title]
    answered = "answer to ask" in prompt
    if first and file == "drop.sql":
        return _ask("Keep a copy of the column's data?", "Yes, in a new table", "No")
    if first or (answered and not Path(file).exists()):
        _push(file, text, subject)
        number = re.findall(r"app#(\d+)", issue)[0]
        return f"I opened {_open_pull(subject, number)}\n[zero: waiting]"
    if "tests failed" in prompt:
        _push(file, text.replace("6", "5"), "Give up after five tries")
        return "It tried once too often. I pushed a fix.\n[zero: waiting]"
    if comment := re.search(r"\[(e_\d+)\]\n> bob commented on ", prompt):
        _run("zero", "reply", comment[1], "Every caller checks the result today.")
        asked = _ask("Should a failed upload raise an error?", "No, keep it", "Yes, later")
        return f"I answered bob with `zero reply`. {asked}"
    if answered:
        return "Then the code stays as it is.\n[zero: waiting]"
    if any("was merged" in each for each in prompts):
        return "It is merged, so my work is done.\n[zero: done]"
    return "There is nothing to fix, so I will wait.\n[zero: waiting]"


def _ask(question: str, one: str, other: str) -> str:
    card = _run("zero", "ask", question, "--option", one, "--option", other, "--async")
    return f"I need a decision from you.\n[zero: asked {card}]"


def _push(file: str, text: str, message: str) -> None:
    old = Path(file).read_text() if Path(file).exists() else None
    edit = _begin("edit", content=[{"type": "diff", "path": file, "oldText": old, "newText": text}])
    Path(file).write_text(text)
    _end(edit, "")
    _run("sh", "-c", f'git add . && git commit -qm "{message}" && git push -qu origin HEAD')


def _open_pull(title: str, issue: str) -> str:
    branch = subprocess.check_output(["git", "branch", "--show-current"], text=True).strip()
    pull = {"title": title, "head": branch, "body": f"Fixes #{issue}"}
    call = _begin("other", title="create_pull_request", rawInput=pull)
    github = http.client.HTTPConnection(sys.argv[1])
    github.request("POST", "/repos/acme/app/pulls", json.dumps(pull))
    return _end(call, json.load(github.getresponse())["html_url"])


def _run(*argv: str) -> str:
    command = argv[2] if argv[0] == "sh" else shlex.join(argv)
    call = _begin("execute", rawInput={"command": command})
    return _end(call, subprocess.check_output(argv, stdin=subprocess.DEVNULL, text=True).strip())


def _begin(kind: str, **fields: object) -> str:
    _update("tool_call", toolCallId=(call := f"call-{next(_call_ids)}"), kind=kind, **fields)
    return call


def _end(call: str, output: str) -> str:
    _update("tool_call_update", toolCallId=call, status="completed", rawOutput=output)
    return output


def _update(name: str, /, **fields: object) -> None:
    update = {"sessionUpdate": name, **fields}
    _send(method="session/update", params={"sessionId": "demo", "update": update})


def _send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def _take_turn(params: Json) -> Json:
    record = Path(sys.argv[2], f"{Path.cwd().name}.json")
    turns = json.loads(record.read_text()) if record.exists() else []
    prompt = params["prompt"][0]["text"]
    said = answer([*(turn["prompt"] for turn in turns), prompt])
    _update("agent_message_chunk", content={"type": "text", "text": said})
    record.with_suffix("").write_text(json.dumps([*turns, {"prompt": prompt, "said": said}]))
    record.with_suffix("").rename(record)
    return {"stopReason": "end_turn"}


def main() -> None:
    can: Json = {"sessionCapabilities": {"resume": {}, "systemPrompt": {}}}
    hello = {"protocolVersion": 1, "agentInfo": {"name": "script"}, "agentCapabilities": can}
    modes = [{"id": name, "name": name} for name in ("default", "yolo")]
    session = {"sessionId": "demo", "modes": {"currentModeId": "default", "availableModes": modes}}
    for request in map(json.loads, sys.stdin):
        if request["method"] == "session/prompt":
            _send(id=request["id"], result=_take_turn(request["params"]))
        elif "id" in request:
            result = hello if request["method"] == "initialize" else session
            _send(id=request["id"], result=result)


if __name__ == "__main__":
    main()
