"""Random histories, with outages and restarts. Each change must arrive exactly once."""

import random
import re
from collections import Counter

import pytest

FAULTS = [
    (502,),
    (200, b"<html>Sign in</html>"),
    (404, {"message": "Not Found"}),
    (401, {"message": "Bad credentials"}),
    (403, {"message": "You have exceeded a secondary rate limit"}),
]
PLACES = [
    "",
    "/graphql",
    "/pulls/1$",
    "/issues/1/comments",
    "/reviews",
    "/pulls/1/comments",
    "/check-runs",
    "/actions/runs",
]


@pytest.mark.parametrize("seed", range(4))
def test_each_change_arrives_once(with_graphql, hub, pr, pull, github, seed):
    chance = random.Random(seed)
    made, drafts, told = [], [], []

    def mark():
        made.append(f"mark{len(made)}x")
        return made[-1]

    def author():
        return chance.choice(["alice", "bob"])

    def draft():
        drafts.append(
            pull.draft_review(author(), mark(), [("a.py", 1, mark()), ("b.py", 2, mark())])
        )

    def fail():
        pull.check(f"job{len(made)}", "failure")
        made.append(f"job{len(made)} failed")

    def edit():
        """Only of what has arrived, since an edit replaces words that have not."""
        remarks = [*pull.comments, *pull.inline, *pull.reviews]
        if heard := [each for each in remarks if each.body and each.body in "".join(told)]:
            pull.edit(chance.choice(heard), mark())

    def delete():
        """Of one that has arrived. Those after it move up, and may change pages."""
        if heard := [each for each in pull.comments if each.body in "".join(told)]:
            pull.delete(chance.choice(heard))

    changes = [
        lambda: pull.comment(author(), mark()),
        lambda: [pull.comment(author(), mark()) for _ in range(35)],
        lambda: pull.comment_on(author(), "a.py", 1, mark()),
        lambda: pull.review(author(), mark(), "APPROVED"),
        fail,
        lambda: drafts and pull.submit(drafts.pop(0)),
        draft,
        edit,
        delete,
    ]
    mishaps = [
        lambda: github.fail(
            chance.choice(PLACES), *chance.choice(FAULTS), times=chance.randint(1, 3)
        ),
        lambda: github.just_before(chance.choice(PLACES), chance.choice(changes)),
        hub.restart,
    ]
    for _ in range(25):
        with github.lock:
            for change in chance.choices(changes, k=chance.randint(0, 3)):
                change()
        if chance.random() < 0.6:
            chance.choices(mishaps, [4, 4, 1])[0]()
        told += pr.news() if chance.random() < 0.2 else pr.after(chance.choice([10, 10, 70]))

    github.clear_faults()
    while drafts:
        pull.submit(drafts.pop())
    told += pr.after(1000, 1000, 1000)
    # What did not fit in a digest is counted there, and `zero why` prints it.
    whole = [hub.ok("why", turn.prompt.id) for turn in hub.agent.turns(pr.task)]
    assert Counter(re.findall(r"mark\d+x|job\d+ failed", "".join(whole))) == Counter(made)
