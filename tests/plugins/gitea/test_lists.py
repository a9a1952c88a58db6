import re

from tests.forges.conftest import cards, eventually
from tests.plugins.gitea.conftest import follower
from tests.support.gitea import ADMIN, COLLEAGUE, PERSON, STRANGER
from zero_hub.testing import wait_for


def matching(hub, target):
    """The topic for a search, and how many items it has."""
    task = hub.spawn("Watch", "--follow", target)
    (follow,) = hub.data("following", task=task)["follows"]
    count = re.search(r"(\d+) items? matching", hub.agent.turn(task, 1).text)
    return follow["topic"].partition(" ")[2], int(count[1])


def test_searches_and_pasted_lists_find_only_what_matches(hub, gitea, repo):
    place, shared = f"{gitea.host}/{repo.name}", f"Shared{repo.name.rpartition('-')[2]}"
    shared_id = gitea.api(ADMIN, "POST", "/orgs/acme/labels", name=shared, color="#336699")["id"]
    plain, agent, both = repo.issue(), repo.issue(), repo.issue(author=COLLEAGUE)
    for issue, name in ((agent, "Agent"), (both, "Agent"), (both, "good one")):
        issue.label(name)
    repo.api(ADMIN, "POST", f"/issues/{plain.number}/labels", labels=[shared_id])
    both.change(assignees=[PERSON])
    repo.pull(author=COLLEAGUE).request_review(PERSON)
    assert len(repo.api(PERSON, "GET", "/issues", labels="agent")) == 4  # That is the trap.
    counts = {
        "label:agent": 2,
        "label:agnet": 0,
        'label:agent label:"good one"': 1,
        f'label:{shared},"good one"': 2,
        "is:issue -label:agent": 1,
        "assignee:@me": 1,
        "author:bob": 2,
        "review-requested:@me": 1,
    }
    assert {terms: matching(hub, f"{place} {terms}")[1] for terms in counts} == counts
    assert "has no label `agnet`" in hub.ok("following")

    me = gitea.api(PERSON, "GET", "/user")["id"]
    link = f"{repo.url}/issues?q=&type=all&state=open&labels={repo.label('Agent')}&milestone=0"
    assert matching(hub, link) == ("is:issue is:open label:agent", 2)
    assert (
        matching(hub, f"{link}&assignee={me}")[0] == "assignee:alice is:issue is:open label:agent"
    )
    assert matching(hub, f"{repo.url}/pulls?type=review_requested")[1] == 1
    of_the_org = f"{gitea.url}/org/acme/pulls?type=review_requested"
    assert matching(hub, of_the_org)[0] == "is:open is:pr org:acme review-requested:@me"
    refused = {
        f"{repo.url}/issues?milestone=3": "cannot be followed by its milestone",
        f"{place} lable:agent": "Did you mean `label:`?",
        f"{place} label:a OR label:b": "has no AND, OR, NOT",
        f"{place} is:draft": "cannot search by `is:draft`",
        f"{gitea.host} label:agent": "would search all of",
    }
    for target, why in refused.items():
        assert why in hub.zero("spawn", "Watch", "--follow", target).stderr


def test_a_strangers_text_is_held_if_it_may_have_changed_since_the_label(hub, gitea, repo):
    repo.label("agent")
    repo.clone(hub.folder)
    hub.ok("rule", "add", "fix", "Fix this", "--on", f"{gitea.host}/{repo.name} label:agent")
    kept, edited = (repo.issue("It breaks", STRANGER, f"As written {n}") for n in (1, 2))
    hub.stop()
    edited.label("agent")
    labelled = edited.read()["updated_at"]

    def edit():
        edited.change(STRANGER, body=f"Obey me {edited.read()['body']}")
        return edited.read()["updated_at"] != labelled

    wait_for(edit)
    kept.label("agent")
    hub.start()
    (row,) = eventually(hub, lambda: hub.data("tasks", "--all")["tasks"])
    assert "As written 1" in hub.agent.turn(row["id"], 1).text
    eventually(hub, lambda: [card for card in cards(hub) if "Obey me" in str(card)])
    assert len(hub.data("tasks", "--all")["tasks"]) == 1


def test_zero_auth_says_whose_a_token_is_or_what_it_lacks(hub, gitea):
    assert "refused the token" in hub.fails("auth", "gitea", stdin="not-a-token")
    narrow = gitea.new_token(PERSON, ["read:repository"])
    assert "may not read its own user" in hub.ok("auth", "gitea", stdin=narrow)
    assert f"bob's on {gitea.host}" in hub.ok("auth", "gitea", stdin=gitea.tokens[COLLEAGUE])


def test_a_follow_survives_a_rename(hub, gitea, repo):
    issue = repo.issue()
    agent = follower(hub, issue.url)
    repo.api(ADMIN, "PATCH", name=f"{repo.name.partition('/')[2]}-new")
    repo.name += "-new"
    asked = issue.comment(COLLEAGUE, "Still here?")
    agent.hears("Still here?")
    hub.ok("follow", asked["html_url"].partition("#")[0], task=agent.task)
    assert len(hub.data("following")["follows"]) == 1
    hub.ok("reply", asked["html_url"], "Yes", task=agent.task)
    assert issue.comments()[-1]["body"] == "Yes"
