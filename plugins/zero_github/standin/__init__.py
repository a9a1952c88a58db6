"""A stand-in for GitHub on a loopback port, with as much of it as `zero demo` uses."""

from zero_github.standin.server import StandIn
from zero_github.standin.state import FakePull

__all__ = ["FakePull", "StandIn"]
