"""The real hub, whose clock is ahead by as many seconds as the file in `argv[1]` is long."""

import os
import sys
import time

from zero_hub.clock import Clock
from zero_hub.daemon.process import run

Clock.now = lambda self: time.time() + os.path.getsize(sys.argv[1])
run(on_demand=False, service=False)
