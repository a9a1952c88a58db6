"""The kit for testing plugins against a real hub. Zero Hub's own tests use it.

With it installed, pytest has these fixtures:

- `hub`: a running `Hub`.
- `start_hub(plugins={"name": module}, env={...}, **sections of config.yaml)`: starts a `Hub`.
- `daemon`: a `Daemon`.
- `website`: a `Website`.
"""

from zero_hub.testing.contracts import check_provider, check_source
from zero_hub.testing.daemon import Daemon
from zero_hub.testing.hub import Hub
from zero_hub.testing.notifier_contract import check_notifier
from zero_hub.testing.recorder import Recorder, Turn
from zero_hub.testing.scratch import Scratch, wait_for
from zero_hub.testing.website import Website

__all__ = [
    "Daemon",
    "Hub",
    "Recorder",
    "Scratch",
    "Turn",
    "Website",
    "check_notifier",
    "check_provider",
    "check_source",
    "wait_for",
]
