import json

import pytest

from tests.support import git
from tests.support.github_standin.gh import real_gh


@pytest.mark.slow
def test_the_real_gh_and_the_hub_see_the_same_pull_request(hub, follow, github, tmp_path):
    (folder := tmp_path / "checkout").mkdir()
    git.repository(folder)
    git.git(folder, "remote", "add", "origin", "https://github.com/acme/app")
    with real_gh(github) as run:

        def gh(*argv):
            done = run(folder, *argv)
            assert done.returncode == 0, done.stderr
            return done.stdout

        create = ("pr", "create", "--head", "trunk", "--title", "Fix it", "--body", "Why")
        assert gh(*create) == "https://github.com/acme/app/pull/1\n"
        (pull,) = github.repo().pulls
        again = run(folder, *create)
        assert (again.returncode, again.stdout, pull.url in again.stderr) == (1, "", True)

        pr = follow(pull)
        assert "Fix it" in pr.first
        printed = gh("pr", "comment", "1", "--body", "By the person")
        assert printed == f"{pull.link(pull.comments[0])}\n"
        assert "By the person" in pr.one()

        viewed = json.loads(gh("pr", "view", "--json", "title,state,comments"))
        assert (viewed["title"], viewed["state"]) == ("Fix it", "OPEN")
        assert [comment["body"] for comment in viewed["comments"]] == ["By the person"]

        job = pull.check("tests", "failure", log="first\nFAILED test_it\n")
        command = pr.one().partition("The whole log: gh ")[2].partition("\n")[0]
        assert command == f"api repos/acme/app/actions/jobs/{job.id}/logs"
        assert gh(*command.split()) == job.log
