"""The real hub, with a clock and a disk that a test controls.

Its clock is ahead by as many seconds as the file `argv[1]` is long, less those of `argv[2]`.
After SIGUSR1 it can write to no file, as with a full disk, and after SIGUSR2 it can again.
"""

import os
import resource
import signal
import sys
import time

from zero_hub.clock import Clock
from zero_hub.daemon.process import run

MOST = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
signal.signal(signal.SIGUSR1, lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, (0, MOST)))
signal.signal(signal.SIGUSR2, lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, (MOST, MOST)))
Clock.now = lambda self: time.time() + os.path.getsize(sys.argv[1]) - os.path.getsize(sys.argv[2])
run(on_demand=False, service=False)
