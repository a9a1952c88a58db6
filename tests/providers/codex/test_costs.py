import asyncio
import sys
from types import SimpleNamespace

import pytest

from zero_codex.costs import CodexCostMeter


def tokens(given, cached, output):
    return {"inputTokens": given, "cachedInputTokens": cached, "outputTokens": output}


def meter_for(model, folder):
    meter = CodexCostMeter(SimpleNamespace(folder=folder))
    asyncio.run(meter.use_model("thread", model))
    return meter


@pytest.mark.parametrize(
    ("model", "call", "dollars"),
    [
        ("gpt-5", tokens(100_000, 80_000, 1000), 0.025 + 0.01 + 0.01),
        ("gpt-5.5", tokens(300_000, 0, 1000), 3 + 0.045),  # a long prompt has higher prices
        ("unheard-of", tokens(1000, 0, 1000), 0.005 + 0.03),
    ],
)
def test_tokens_are_priced_without_loading_the_library(tmp_path, model, call, dollars):
    spent = meter_for(model, tmp_path).count("thread", {"total": call, "last": call}, in_turn=True)
    assert (spent.cost, spent.estimated) == (pytest.approx(dollars), True)
    assert "genai_prices" not in sys.modules


def test_a_resumed_threads_past_and_a_repeated_report_are_not_counted(tmp_path):
    meter = meter_for("gpt-5", tmp_path)
    usage = {"total": tokens(9000, 0, 900), "last": tokens(100, 0, 7)}
    assert [meter.count("thread", usage, in_turn=True).tokens for _ in range(2)] == [107, 0]
