import pytest

from zero_hub.api.agents import Cause, model_failure

QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize("message", [QUOTA, "Your prepayment credits are depleted."])
def test_the_end_of_credit_needs_the_person(message):
    assert model_failure("It", message, 429).cause is Cause.NO_CREDIT


def test_googles_limit_for_a_minute_is_not_the_end_of_credit():
    message = f"{QUOTA} See https://ai.google.dev/gemini-api/docs/rate-limits."
    assert model_failure("It", message, 429) is None
