import asyncio

import pytest

from zero_hub.api import Notifier as BaseNotifier
from zero_hub.api import hookimpl
from zero_hub.api.agents import AskKind, Card
from zero_hub.testing import wait_for

OPTIONS = ["--option", "Keep", "--option", "Rename it…", "--option", "Other..."]


@pytest.mark.parametrize(
    ("asking", "answering", "code", "printed"),
    [
        (["ask", "Name?", "--block"], ["Ada"], 0, "Ada"),
        (["ask", "Name?"], ["--no"], 2, "No."),
        (["ask", "Which?", *OPTIONS], ["--option", "1"], 0, "Keep"),
        (["ask", "Which?", *OPTIONS], ["--option", "2", "Ada"], 0, "Rename it: Ada"),
        (["ask", "Which?", *OPTIONS], ["-neither-"], 0, "-neither-"),
        (["approve", "Ship?"], ["--yes"], 0, "Yes."),
        (["approve", "Ship?"], ["yes"], 0, "Yes."),
        (["approve", "Ship?"], ["--no", "Not today"], 2, "No. Not today"),
        (["approve", "Ship?"], ["Test it first"], 2, "No. Test it first"),
    ],
)
def test_a_blocked_ask_prints_the_answer(hub, asking, answering, code, printed):
    call = hub.begin(*asking)
    ask = hub.next_ask()["id"]
    hub.ok("answer", ask, *answering)
    reply = call.result(30)
    assert (reply.code, reply.stdout) == (code, f"{printed}\n")
    assert ask in reply.stderr
    assert hub.zero("wait", ask, "--json").code == 0


def test_a_person_can_read_the_whole_card(hub):
    flags = ["--title", "Naming", "--body", "Some detail.", "--code", "mv  a b", "--ticket", "T-1"]
    ask = hub.ok("ask", "Which?", *OPTIONS, *flags, "--async", "--agent", "bot", "--ttl", "90")
    card = hub.ok("status", ask)
    for part in (
        "from bot",
        "T-1",
        "1h30m left",
        "Naming",
        "Some detail.",
        "mv  a b",
        "--option N",
    ):
        assert part in card
    assert "1) Keep (recommended)" in card
    assert hub.ok("list").split("\n")[1].split() == [
        ask,
        "open",
        "choice",
        "bot",
        "Naming.",
        "Which?",
    ]
    hub.ok("withdraw", ask, "--reason", "Found out")
    assert hub.ok("list") == "No open asks."
    assert ask in hub.ok("list", "--all")
    reply = hub.zero("wait", ask)
    assert (reply.code, reply.stdout) == (3, "Withdrawn. Found out\n")


def test_bad_asks_and_answers_are_refused(hub):
    hub.ok("ask", "q" * 140, "--body", "b" * 280, "--async")
    hub.ok("ask", "Is f(a) the same as g(b) here?", "--async")
    ask = hub.ok("ask", "Which?", *OPTIONS, "--async")
    for argv, cause in [
        (["ask", "q" * 141], "limit is 140"),
        (["approve", "q", "--body", "b" * 281], "limit is 280"),
        (["ask", "Use (a) tabs or (b) spaces?"], "--option"),
        (["ask", "Pick: 1) tabs, 2) spaces"], "--option"),
        (["ask", " "], "empty"),
        (["ask", "q", "--ttl", "-5"], "not negative"),
        (["ask", "q", "--ttl", "0"], "more than 0"),
        (["ask", "q", "--code", "ls \u202egnp"], "U+202E"),
        (["answer", "a_nope", "x"], "no ask"),
        (["answer", ask], "empty"),
        (["answer", ask, "--option", "4"], "1 to 3"),
        (["answer", ask, "--option", "3"], "own words"),
        (["answer", ask, "--yes", "--no"], "only one"),
        (["answer", ask, "--always"], "does not offer"),
    ]:
        assert cause in hub.fails(*argv), argv
    assert len(hub.data("list")["asks"]) == 3
    hub.ok("answer", ask, "first")
    assert "no longer open" in hub.fails("answer", ask, "second")
    assert hub.ok("wait", ask) == "first"


def test_an_answer_is_delivered_once_to_the_call_or_else_as_a_message(hub):
    hub.agent.script = lambda t: hub.ok("ask", "One?", task=t.task) if t.text == "go" else "ok"
    task = hub.ok("spawn", "go")
    ask = hub.next_ask()["id"]
    wait_for(lambda: hub.row(task)["state"] == "needs-you")
    hub.ok("notify", task, "an event")
    assert hub.row(task)["queued"] == 1
    hub.ok("answer", ask, "seen")
    hub.ok("wait", task)
    assert ["an event" in t.text and "seen" not in t.text for t in hub.agent.turns(task)[1:]] == [
        True
    ]
    ask = hub.ok("ask", "Two?", "--async", task=task)
    hub.ok("answer", ask, "by message")
    assert f"answer to ask {ask} (Two?):\nby message" in hub.agent.turn(task, 3).text


def test_if_the_asker_has_gone_the_answer_is_a_message(hub):
    task = hub.spawn()
    with hub.popen("ask", "Still there?", env={"ZERO_TASK": task}) as asker:
        asker.stderr.readline()
        asker.kill()
    hub.ok("answer", hub.next_ask()["id"], "Yes, here")
    assert "Yes, here" in hub.agent.turn(task, 2).text


def test_a_blocked_ask_waits_through_a_restart(hub):
    with hub.popen("ask", "Name?", "--json") as asker:
        asker.stderr.readline()
        hub.restart()
        hub.ok("answer", hub.next_ask()["id"], "Ada")
        assert '"text":"Ada"' in asker.stdout.read()
    assert asker.returncode == 0


def test_expiry(hub):
    task = hub.spawn()
    question, approval = (
        hub.begin("ask", "Name?", task=task),
        hub.begin("approve", "Ship?", "--ttl", "45s"),
    )
    wait_for(lambda: len(hub.data("list")["asks"]) == 2)
    ids = {ask["kind"]: ask["id"] for ask in hub.data("list")["asks"]}
    hub.advance(46)
    assert approval.result(30).code == 3
    assert "It had expired" in hub.ok("answer", ids["approval"], "--yes")
    assert hub.zero("wait", ids["approval"]).code == 3
    assert not question.done()
    hub.advance(3600)
    assert question.result(30).code == 3
    assert "missed" in hub.ok("list")
    hub.ok("answer", ids["question"], "Ada")
    assert "late answer" in hub.agent.turn(task, 2).text
    assert hub.data("list")["asks"] == []


def test_an_answer_racing_an_expiry_has_one_outcome(hub):
    for _ in range(10):
        ask = hub.ok("approve", "Ship?", "--async", "--ttl", "30")
        waiting, answering = hub.begin("wait", ask), hub.begin("answer", ask, "--yes")
        hub.advance(1800)
        late = "It had expired" in answering.result(30).stdout
        assert waiting.result(30).code == hub.zero("wait", ask).code == (3 if late else 0)


def test_an_outside_agent_hears_with_its_next_call(hub):
    named = {"ZERO_AGENT": "scout"}
    ask = hub.ok("ask", "Name?", "--async", env=named)
    hub.ok("answer", ask, "Ada")
    hub.ok("say", "scout", "And hurry")
    assert hub.zero("tasks").stderr == ""
    news = hub.zero("tasks", env=named).stderr
    assert news.index("Ada") < news.index("And hurry")
    assert hub.zero("tasks", env=named).stderr == ""
    assert "no agent has asked" in hub.fails("say", "nobody", "hi")


def test_a_providers_question_outlasts_the_hub_and_its_permission_prompt_does_not(hub):

    def script(turn):
        async def both():
            cards = [Card(AskKind.QUESTION, "Name?"), Card(AskKind.PERMISSION, "Allow?")]
            await asyncio.wait(
                [asyncio.create_task(turn.host.ask(card)) for card in cards], timeout=30
            )

        if turn.text == "go":
            asyncio.run(both())
        return "ok"

    hub.agent.script = script
    task = hub.ok("spawn", "go")
    wait_for(lambda: len(hub.data("list")["asks"]) == 2)
    hub.restart()
    (ask,) = hub.data("list")["asks"]
    hub.agent.turn(task, 2)
    hub.ok("answer", ask["id"], "Ada")
    assert "(Name?):\nAda" in hub.agent.turn(task, 3).text


def test_notifiers_hear_of_new_asks_and_of_tasks_that_need_the_person(start_hub):
    notices = []

    class Notifier(BaseNotifier):
        async def notify(self, notice, ctx):
            notices.append((notice.title, notice.text))

        @hookimpl
        def zero_notifiers(self):
            return [self]

    hub = start_hub({"mine": Notifier()})
    hub.agent.script = lambda turn: hub.ok("note", "up", "--needs", "Merge it", task=turn.task)
    task = hub.spawn("Ship")
    hub.ok("notify", task, "no change")
    hub.ok("wait", task)
    hub.ok("answer", hub.ok("ask", "Name?", "--async", "--agent", "bot"), "Ada")
    wait_for(lambda: len(notices) > 1)
    assert notices == [("Ship is over to you", "Merge it"), ("bot asks", "Name?")]


def test_an_asker_with_no_name_is_promised_no_message(hub):
    ask = hub.ok("ask", "Which?", "--async", "--ttl", "1")
    hub.advance(61)
    assert f"`zero status {ask}` shows" in hub.zero("wait", ask).stdout
