import pytest

from tests.plugins.gitlab.conftest import Follower
from tests.support.gitlab import TOKEN, GitLabStandIn
from tests.support.gitlab.glab import RealGlab


def test_zero_auth_checks_the_token_and_doctor_shows_when_it_ends(hub_with, lab, project):
    hub = hub_with({})
    mr = project.merge_request()
    assert "zero auth gitlab" in hub.fails("spawn", "Watch", "--follow", mr.url)
    assert "refused the token" in hub.fails("auth", "gitlab", stdin="glpat-mistyped")
    assert "alice's on gitlab.com" in hub.ok("auth", "gitlab", stdin=TOKEN)
    agent = Follower(hub, mr.url)
    lab.tokens = {"glpat-the-new-one": "alice"}
    mr.comment("bob", "Meanwhile")
    agent.hears("refused the token")
    assert "refused the token" in hub.zero("doctor").stdout
    hub.ok("auth", "gitlab", stdin="glpat-the-new-one")
    agent.hears("Meanwhile")
    hub.ok("auth", "gitlab", "--remove")
    hub.advance(120)
    agent.hears("needs a token")


def test_each_server_gets_its_own_token(hub_with, lab, project):
    with GitLabStandIn(host="git.example.com:8443") as own:
        own.tokens = {"glpat-of-our-own": "alice"}
        hub = hub_with(
            {"GITLAB_TOKEN": f"gitlab.com={TOKEN} {own.host}=glpat-of-our-own"},
            hosts=lab.settings["hosts"] | own.settings["hosts"],
        )
        for server in (lab, own):
            Follower(hub, server.project().merge_request().url)
    assert {each.token for each in lab.requests} == {TOKEN}
    assert {each.token for each in own.requests} == {"glpat-of-our-own"}


@pytest.mark.parametrize(
    ("env", "sent"),
    [
        ({"GITLAB_HOST": "https://gitlab.company.example/"}, None),
        ({"GITLAB_URI": "https://gitlab.company.example"}, None),
        ({"GL_HOST": "gitlab.company.example"}, None),
        ({"GITLAB_HOST": "https://gitlab.com"}, TOKEN),
    ],
)
def test_gitlab_com_gets_no_token_that_is_set_for_another_server(hub_with, lab, mr_url, env, sent):
    hub = hub_with(lab.env | env)
    hub.zero("spawn", "Watch", "--follow", mr_url)
    assert {each.token for each in lab.requests} == {sent}


@pytest.mark.slow
@pytest.mark.parametrize(("more", "sent"), [("", TOKEN), ('is_oauth2: "true"', None)])
def test_glabs_token_is_used_if_it_will_last(hub_with, lab, mr_url, tmp_path, more, sent):
    glab = RealGlab(lab, tmp_path / "glab", more)
    hub = hub_with(glab.env | {"GITLAB_ACCESS_TOKEN": "glpat-of-any-host"})
    hub.zero("spawn", "Watch", "--follow", mr_url)
    assert {each.token for each in lab.requests} == {sent}


@pytest.fixture
def mr_url(project):
    return project.merge_request().url
