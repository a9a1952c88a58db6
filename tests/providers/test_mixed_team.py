"""All three CLIs in one piece of work."""

import re

from tests.support import clis
from tests.support.github_standin import FullStandIn
from tests.support.steps import Mcp, Question, Shell, zero
from zero_hub.testing import wait_for


def test_a_claude_code_lead_hears_from_a_codex_and_an_opencode_worker(start_hub, model):
    with FullStandIn() as github:
        pull = github.pull()
        hub = start_hub(env=github.env, github=github.settings)
        model.install(hub, *clis.NAMES, allow=["Bash(zero spawn *)"])
        model.script(
            Shell("zero spawn 'See the pull request through' --provider codex --label shepherd"),
            Shell("zero spawn 'Choose a port' --provider opencode --label chooser"),
            "Both have started.\n[zero: waiting]",
            cli="claude",
        )
        # Codex is in its sandbox, where only the tools reach the hub.
        model.script(
            zero("follow", pull.url),
            "Following it.\n[zero: waiting]",
            Mcp("zero_done", {"text": "Reviewed"}),
            lambda request: f"Bob wrote: {re.search('Ship it, .*', request.text)[0]}\n[zero: done]",
            cli="codex",
        )
        model.script(
            Question("Which port?", ("8080", "8642")),
            Shell("zero done 'Port chosen'"),
            lambda request: (
                f"The port is {re.findall(r'=.(8[0-9]+)', request.text)[-1]}.\n[zero: done]"
            ),
            cli="opencode",
        )
        lead = hub.spawn("Get the release out")
        rows = {row["label"]: row for row in hub.data("tasks")["tasks"]}
        shepherd, chooser = rows["shepherd"]["id"], rows["chooser"]["id"]
        assert (rows["shepherd"]["lead"], rows["chooser"]["lead"]) == (lead, lead)

        hub.ok("wait", shepherd, chooser)
        assert hub.data("show", shepherd)["following"]
        ask = hub.next_ask()
        assert (ask["task"], ask["question"]) == (chooser, "Which port?")
        hub.ok("answer", ask["id"], "--option", 2)
        pull.review("bob", "Ship it, with thanks", "APPROVED")
        hub.poll()

        model.heard("The port is 8642.", cli="claude")
        model.heard("Bob wrote: Ship it, with thanks", cli="claude")
        wait_for(lambda: [hub.row(each)["state"] for each in (shepherd, chooser)] == ["done"] * 2)
        told = [request.new for request in model.requests if request.cli == "codex"]
        assert sum("Ship it, with thanks" in each for each in told) == 1
