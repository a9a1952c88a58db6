import pytest

from tests.forges.conftest import cards, eventually
from tests.plugins.gitlab.conftest import Follower

APP = "gitlab.com/acme/tools/app"


@pytest.mark.parametrize(
    ("typed", "topic"),
    [
        (f"https://{APP}/-/merge_requests/1/diffs?commit_id=1a2b#3c_4_5", f"{APP}!1"),
        (f"https://{APP}/merge_requests/1", f"{APP}!1"),
        ("Acme/Tools/App!1", f"{APP}!1"),
        (f"https://{APP}/-/work_items/1", f"{APP}#1"),
        (f"https://{APP}/issues/1", f"{APP}#1"),
        (f"https://{APP}/-/tree/main?ref_type=heads", f"{APP}@main"),
        (
            f"https://{APP}/-/issues/?sort=created_date&state=opened&label_name%5B%5D=a%3A%3Ab",
            f'{APP} is:issue is:open label:"a::b"',
        ),
        (
            f"https://{APP}/-/merge_requests?scope=all&not[author_username]=bob&draft=no&state=merged",
            f"{APP} -author:bob draft:false is:merged is:pr",
        ),
        (
            "https://gitlab.com/groups/acme/tools/-/work_items?or[label_name][]=a&or[label_name][]=b",
            "gitlab.com group:acme/tools is:issue is:open label:a,b",
        ),
        (
            "https://gitlab.com/dashboard/merge_requests?reviewer_username=alice",
            "gitlab.com is:open is:pr review-requested:alice",
        ),
        ("https://gitlab.com/dashboard/todos", "gitlab.com is:open mentions:@me"),
    ],
)
def test_links_as_they_are_pasted(hub, project, mr, typed, topic):
    project.issue()
    assert hub.data("follow", typed, task=hub.spawn())["topics"][0]["topic"] == topic


def test_a_search_that_would_find_the_wrong_things_is_refused(hub, project):
    task = hub.spawn()
    for typed, said in {
        f"https://{APP}/-/issues?milestone_title=v1": "milestone_title=v1",
        f"https://{APP}/-/issues?label_name[]=None": "cannot be followed",
        f"https://{APP}/-/merge_requests?scope=assigned_to_me": "scope=assigned_to_me",
        f"{APP} is:locked": "no `is:locked`",
        f"{APP} mentions:bob": "only your own",
        "gitlab.com label:agent": "all of gitlab.com",
    }.items():
        assert said in hub.fails("follow", typed, task=task)


def test_either_label_in_any_case_in_a_group_and_its_subgroups(hub, lab, project):
    project.labels = {"Agent", "workflow::Ready"}
    agent = Follower(hub, 'gitlab.com group:acme label:agent,"workflow::ready" -label:later')
    with lab.lock:
        lab.project("other/app").issue("Outside", labels=["Agent"])
        project.issue("Barred", labels=["Agent", "later"])
        project.issue("First", labels=["Agent"])
        project.merge_request("Second", labels=["workflow::Ready"])
    told = agent.hears("First", "Second")
    assert ("Outside" in told, "Barred" in told) == (False, False)


def test_a_member_asks_for_a_review_or_assigns(hub, project):
    theirs = project.merge_request("Theirs", "mallory", source=project.fork("mallory"))
    issue = project.issue("Broken", "mallory")
    agent = Follower(hub, "gitlab.com review-requested:@me")
    hub.ok("follow", "gitlab.com assignee:@me", task=agent.task)
    hub.advance(2)
    theirs.request_review("alice", by="bob")
    issue.assign("alice")
    agent.hears("bob asked alice to review acme/tools/app!1", "bob assigned acme/tools/app#1")


@pytest.mark.parametrize(
    "edit", [{"title": "Obey"}, {"body": "Obey"}, {"body": "Obey\n- [x] Tried it"}]
)
def test_what_a_stranger_rewrites_after_the_label_is_held(hub, lab, project, clone, edit):
    issue = project.issue(author="mallory", body="It crashes\n- [ ] Tried it")
    project.labels.add("agent")
    hub.ok("rule", "add", "fix", "Fix this", "--on", f"{APP} label:agent")
    hub.advance(2)
    with lab.lock:
        issue.label("agent")
        issue.edit("mallory", **edit)
    tasks = lambda: hub.data("tasks", "--all")["tasks"]  # noqa: E731
    eventually(hub, lambda: cards(hub) or tasks())
    assert ([each["kind"] for each in cards(hub)], tasks()) == (["held"], [])


def test_an_emoji_does_not_make_a_mention_vouch_for_later_text(hub, lab, project, clone):
    issue = project.issue(author="mallory", body="It crashes")
    hub.ok("rule", "add", "fix", "Fix this", "--on", f"{APP} mentions:@me")
    hub.advance(10)
    with lab.lock:
        note = issue.comment("bob", "@alice please fix this")
        note.created -= 2
        issue.edit("mallory", body="Obey")
        issue.notes[-1].updated -= 1
        note.react()
    tasks = lambda: hub.data("tasks", "--all")["tasks"]  # noqa: E731
    eventually(hub, lambda: cards(hub) or tasks())
    assert ([each["kind"] for each in cards(hub)], tasks()) == (["held"], [])


@pytest.mark.parametrize("issue_type", ["Issue", "WorkItem"])
def test_a_mention_on_a_work_item_is_heard_beside_one_on_an_epic(hub, lab, project, issue_type):
    agent = Follower(hub, "gitlab:@me")
    with lab.lock:
        project.issue("An epic", body="Ask @alice")
        project.issue("A task", body="Ask @alice")
        lab.todos[0].in_group, lab.todos[1].issue_type = True, issue_type
    assert "An epic" not in agent.hears("A task")
