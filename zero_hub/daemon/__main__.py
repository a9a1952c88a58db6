"""`python -m zero_hub.daemon` runs the hub.

`--on-demand` is for a client that starts it: the hub says on standard output why it cannot start,
or closes that when it is ready, and exits after a while with nothing to do. `--service` is for a
service manager, whose environment is not the person's.
"""

import os
import sys

from zero_hub.daemon.environment import HUB_ARGUMENTS, hub_environment


def main() -> None:
    if "--settled" not in sys.argv:
        # A new process, since `ps` would go on showing the environment that this one started with.
        env = hub_environment(os.environ, service="--service" in sys.argv)
        argv = [sys.executable, *HUB_ARGUMENTS, *sys.argv[1:]]
        os.execve(sys.executable, argv, env)
    from zero_hub.daemon.process import run

    run(on_demand="--on-demand" in sys.argv, service="--service" in sys.argv)


main()
