from types import SimpleNamespace

import pytest

from zero_gitea.forge import GiteaClient, GiteaForge
from zero_hub.api import Response
from zero_hub.api.forges import RateLimited

POLICY = {"ratelimit-policy": '"baseline";q=2000;w=600'}


@pytest.fixture
def api():
    return GiteaClient("gitea", "codeberg.org", "", "", SimpleNamespace(now=lambda: 1000))


def test_a_quarter_of_an_announced_limit_is_used(api):
    forge = GiteaForge(api)
    api.checked(Response(200, {"ratelimit": "nonsense", "ratelimit-policy": ";q=1;w=0"}, b"", ""))
    assert (forge.allowance(), api.quota_left) == (240, None)
    api.checked(Response(200, {**POLICY, "ratelimit": '"baseline";r=1997;t=600'}, b"", ""))
    assert (forge.allowance(), api.quota_left) == (50, (1997, 2000))


def test_a_spent_limit_is_waited_out_until_its_reset(api):
    with pytest.raises(RateLimited) as refusal:
        api.checked(Response(429, {**POLICY, "ratelimit": '"baseline";r=0;t=245'}, b"", ""))
    assert refusal.value.after == api.pause.blocked_for(1000) == 245
