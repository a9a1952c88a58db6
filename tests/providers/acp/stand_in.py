"""An ACP agent that does as its plan says, and logs each message that it is sent.

The plan is the JSON file that its argument names. `hello` and `session` add to its replies,
`errors` gives an error for a method, and `turns` has the steps for a prompt that holds its key.
"""

import json
import sys
import uuid
from pathlib import Path

PLAN = Path(sys.argv[1])
KINDS = ("allow_always", "reject_always", "reject_once", "allow_once")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline() or sys.exit()
    with PLAN.with_suffix(".log").open("a") as log:
        log.write(line)
    return json.loads(line)


def update(session, step):
    if isinstance(step, str):
        step = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": step}}
    send(method="session/update", params={"sessionId": session, "update": step})


def prompt(session, steps):
    for step in steps:
        match step:
            case {"stopReason": _}:
                return step
            case {"ask": call}:
                options = [{"optionId": f"id-{k}", "name": k, "kind": k} for k in KINDS]
                params = {"sessionId": session, "toolCall": call, "options": options}
                send(id="ask", method="session/request_permission", params=params)
                while (reply := receive()).get("id") != "ask":
                    pass
                update(session, reply["result"]["outcome"].get("optionId", "cancelled"))
            case _:
                update(session, step)
    return {"stopReason": "end_turn"}


while True:
    message = receive()
    plan, method, params = json.loads(PLAN.read_text()), message.get("method"), message["params"]
    if "id" not in message:
        continue
    if method in plan.get("errors", {}):
        send(id=message["id"], error=plan["errors"][method])
        continue
    result = {}
    if method == "initialize":
        result = {"protocolVersion": 1, "agentInfo": {"name": "Bot", "version": "1"}}
        result |= plan.get("hello", {})
    elif method in ("session/new", "session/fork"):
        result = {"sessionId": uuid.uuid4().hex, **plan.get("session", {})}
    elif method in ("session/load", "session/resume"):
        update(params["sessionId"], "Replayed")
        result = plan.get("session", {})
    elif method == "session/prompt":
        text, turns = params["prompt"][0]["text"], plan.get("turns", {})
        result = prompt(params["sessionId"], next((turns[k] for k in turns if k in text), ["ok"]))
    send(id=message["id"], result=result)
