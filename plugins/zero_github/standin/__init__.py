"""A stand-in for GitHub on a loopback port, which `zero demo` and the tests each add to."""

from zero_github.standin.server import StandIn
from zero_github.standin.state import FakePull

__all__ = ["FakePull", "StandIn"]
