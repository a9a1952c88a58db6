"""Keeps the machine from idle sleep while an agent works."""

import asyncio
import shutil
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Mapping

from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.tasks.activity import Activity

_LINGER_SECONDS = 30  # so that a run of short turns starts one process, not one each
_INHIBITOR = (
    ["caffeinate", "-i"]
    if sys.platform == "darwin"
    else ["systemd-inhibit", "--what=idle", "--who=Zero Hub", "--why=An agent is working"]
)


async def keep_awake(
    changes: Changes, clock: Clock, config: Config, activity: Activity, env: Mapping[str, str]
) -> None:
    program = shutil.which(_INHIBITOR[0], path=env.get("PATH"))
    while program:
        await changes.until(lambda: config.core.tasks.keep_awake and activity.anyone_busy())
        # `cat` ends with its input, so the hold ends with the hub however that goes.
        holder = await asyncio.create_subprocess_exec(
            program, *_INHIBITOR[1:], "cat", stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env=env
        )
        assert holder.stdin
        try:
            while await changes.until(activity.anyone_busy, clock.now() + _LINGER_SECONDS):
                await changes.until(lambda: not activity.anyone_busy())
        finally:
            holder.stdin.close()
