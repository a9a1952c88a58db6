"""For tests that count reads and wake-ups, which a slow machine would add to."""

import math
import time

from zero_hub.clock import Clock


def stop_the_clock(hub):
    """It then moves only with `hub.advance`, so events are not left to settle."""
    clock, start = hub.inside(lambda services: services[Clock]), math.ceil(time.time())
    clock.now = lambda: start + clock._offset
    hub.configure(wake={"settle_seconds": 0})
    return hub
