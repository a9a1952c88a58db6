import asyncio
from types import SimpleNamespace

import pytest

from zero_opencode.costs import OpenCodeCostMeter


@pytest.mark.parametrize(
    ("url", "model", "charged"),
    [
        ("https://gateway.example/v1", {}, True),
        ("https://gateway.example/v1", {"cost": {"input": 0, "output": 0}}, False),
        ("http://localhost:11434/v1", {}, False),
        (None, {}, False),
    ],
    ids=["a gateway's", "said to be free", "local", "free in OpenCode's own list"],
)
def test_a_model_that_nobody_has_a_price_for(tmp_path, url, model, charged):
    spent = []
    host, ctx = SimpleNamespace(report=spent.append), SimpleNamespace(folder=tmp_path)
    meter = OpenCodeCostMeter(host, ctx)
    meter.config = {"provider": {"own": {"options": {"baseURL": url}, "models": {"house": model}}}}
    meter.note_message({"id": "m", "providerID": "own", "modelID": "house"})
    meter.count({"id": "s", "messageID": "m", "cost": 0, "tokens": {"input": 1000, "output": 10}})
    asyncio.run(meter.estimate())
    assert [each.estimated for each in spent if each.cost] == ([True] if charged else [])
