import pytest

from zero_hub.api.agents import Spent
from zero_hub.testing import wait_for
from zero_hub.turns.budget_enforcer import BudgetEnforcer

DAY = 86400


def test_a_turn_is_cut_at_the_cap_and_goes_on_with_its_mail_after_a_yes(hub, spender):
    hub.agent.hold()
    task = hub.ok("spawn", "Work", "--budget", "2", "--label", "cache")
    hub.agent.turn(task, 1)
    hub.ok("send", task, "Also the docs")
    spender.spend(task, 1.5)
    assert hub.row(task)["state"] == "working"
    spender.spend(task, 0.75)
    card = spender.card()
    assert card["question"] == "Raise the budget of cache from $2.00 to $4.00?"
    row = hub.row(task)
    assert (row["state"], row["group"], row["queued"]) == ("paused", "needs-you", 2)
    assert row["detail"].startswith("Its budget of $2.00 is used up ($2.25 spent).")

    assert ": its budget of $2.00 is used up" in hub.ok("notify", task, "Built")
    assert "is used up" in hub.zero("resume", task).stderr
    hub.agent.release()
    hub.restart()
    hub.advance(30 * DAY)
    for command in ("resume", "unpause"):
        hub.zero(command, task)
    assert spender.cards() == [card]
    assert len(hub.agent.turns(task)) == 1
    hub.ok("answer", card["id"], "--yes")
    text = hub.agent.turn(task, 2).text
    assert "Also the docs" in text
    assert "A budget ran out in your last turn" in text


def test_an_amount_on_the_card_is_the_new_cap(hub, spender):
    task = spender.spawn("--budget", "1")
    spender.spend(task, 1.5)
    assert spender.cards() == []  # nothing is waiting to run
    assert spender.is_held(task)
    card = spender.card()["id"]
    assert "$1.50 is spent already" in hub.fails("answer", card, "1.25")
    assert "'lots' is not a budget" in hub.fails("answer", card, "lots")
    hub.ok("answer", card, "$7.50")
    hub.agent.turn(task, 2)
    assert hub.data("cost")["tasks"][0]["budget"] == {"limit": 7.5, "spent": 1.5}


def test_after_a_no_the_card_comes_back_only_when_the_person_writes(hub, spender):
    task = spender.spawn("--budget", "1")
    spender.spend(task, 1)
    assert spender.is_held(task)
    hub.ok("answer", spender.card()["id"], "--no")
    hub.restart()
    hub.ok("notify", task, "Built")
    assert spender.cards() == []
    assert "zero set" in hub.row(task)["reason"]
    assert spender.is_held(task)
    spender.card()
    hub.ok("set", task, "--budget", "none")
    hub.agent.turn(task, 2)
    assert spender.cards() == []


def test_a_cap_covers_workers_and_their_spending_outlasts_them(hub, spender):
    lead = spender.spawn("--budget", "3")
    first, second = (spender.spawn("--budget", "100", task=lead) for _ in range(2))
    spender.spend(first, 2)
    hub.ok("delete", first, "--confirm")
    assert not spender.is_held(second)
    spender.spend(second, 1)
    assert spender.is_held(second)
    assert spender.is_held(lead)
    assert spender.card()["task"] == lead


def test_a_task_cannot_raise_its_cap(hub, spender):
    task = spender.spawn("--budget", "5")
    for amount in ("6", "none"):
        assert "Only the person" in hub.fails("set", task, "--budget", amount, task=task)
    assert "Only the person" in hub.fails("config", "set", "budget.day", "99", task=task)
    hub.ok("set", task, "--budget", "1", task=task)
    spender.spend(task, 1)
    assert spender.is_held(task)
    card = spender.card()["id"]
    assert "Only the person" in hub.fails("answer", card, "--yes", task=task)
    assert "Only the person" in hub.fails("withdraw", card, task=task)


def test_a_task_cannot_escape_by_detaching_forking_or_a_silent_provider(hub, spender):
    hub.configure(providers={"script": {"type": "exec", "command": ["cat"]}})
    lead = spender.spawn("--budget", "2", "--permissions", "unrestricted")
    assert "outside the budget" in hub.fails("spawn", "Go", "--provider", "script", task=lead)
    unstarted = hub.ok("spawn", task=lead)
    assert "outside the budget" in hub.fails("set", unstarted, "--provider", "script", task=lead)
    fork = hub.ok("fork", lead, "Go", "--beside", "--budget", "50", task=lead)
    hub.ok("wait", fork)
    worker = spender.spawn(task=lead)
    hub.ok("detach", worker, task=lead)
    its_worker = spender.spawn(task=worker)
    spender.spend(its_worker, 2)
    assert all(map(spender.is_held, [lead, fork, worker, its_worker]))
    hub.ok("detach", fork)  # the person may
    assert not spender.is_held(fork)


def test_the_default_cap_is_for_each_team(hub, spender):
    hub.configure(budget={"task": 2})
    lead, other, free = spender.spawn(), spender.spawn(), spender.spawn("--budget", "none")
    assert "Only the person" in hub.fails("set", other, "--budget", "3", task=other)
    spender.spend(spender.spawn(task=lead), 2)
    spender.spend(free, 9)
    assert [spender.is_held(each) for each in (lead, other, free)] == [True, False, False]


def test_the_days_cap_holds_all_tasks_until_it_is_raised_or_the_day_ends(hub, spender):
    hub.configure(budget={"day": 3})
    one, two = spender.spawn(), spender.spawn()
    spender.spend(one, 2)
    spender.spend(two, 1)
    assert spender.is_held(one)
    assert spender.is_held(two)
    card = spender.card()
    assert card["question"] == "Raise today's budget from $3.00 to $6.00?"
    assert hub.row(two)["group"] == "needs-you"
    hub.ok("answer", card["id"], "--yes")
    hub.agent.turn(one, 2)
    hub.ok("wait", one, two)
    spender.spend(one, 3)
    assert spender.is_held(one)
    spender.card()
    hub.advance(DAY + 3600)
    hub.agent.turn(one, 3)
    wait_for(lambda: not spender.cards())
    assert hub.data("cost")["dayBudget"] == {"limit": 3, "spent": 0}


def test_a_provider_that_reports_at_a_turns_end_is_held_between_turns(hub, spender):
    hub.agent.reports_cost = "turn"
    hub.agent.script = lambda turn: turn.host.report(Spent(5)) or "All done"
    reply = hub.zero("spawn", "Work", "--budget", "1")
    assert "the budget holds between turns" in reply.stderr
    task = reply.stdout.strip()
    hub.ok("wait", task)
    assert hub.ok("result", task) == "All done"
    assert spender.is_held(task)


def test_a_budget_is_refused_for_a_provider_that_reports_nothing(hub):
    hub.configure(providers={"script": {"type": "exec", "command": ["cat"]}})
    assert "reports no cost" in hub.fails("spawn", "Go", "--provider", "script", "--budget", "1")
    task = hub.ok("spawn", "--provider", "script")
    assert "reports no cost" in hub.fails("set", task, "--budget", "1")
    hub.configure(budget={"task": 1})
    assert "no budget counts" in hub.zero("spawn", "Go", "--provider", "script").stderr


@pytest.mark.parametrize("typed", ["0", "-1", "", "nan", "inf", "1e3", "2,5", "."])
def test_a_wrong_amount_is_refused(hub, typed):
    assert "is not a budget" in hub.fails("spawn", "Go", f"--budget={typed}")


def test_an_allowance_counts_the_calls_that_the_ledger_has_yet_to_get(hub):
    hub.agent.hold()
    host = hub.agent.turn(hub.ok("spawn", "Work", "--budget", "2"), 1).host

    def spend_and_renew(services):
        host.report(Spent(0.5))  # The hub's loop is busy here, so it cannot have been stored.
        services[BudgetEnforcer]._limit_agents()
        return host.allowance

    assert hub.inside(spend_and_renew) == 1.5
    wait_for(lambda: host.charged)
    assert hub.inside(spend_and_renew) == 1
