"""A stand-in for GitHub on a loopback port, for the demo, the tests and the benchmark.

```python
with StandIn() as github:
    pull = github.pull("acme/app")  # give the hub `github.settings` and `github.env`
    pull.check("tests", "failure", log="...")
    pull.review("bob", "Nearly.", "CHANGES_REQUESTED", [("app.py", 3, "Name this.")])
    pull.merge()
```
"""

from zero_github.standin.server import StandIn
from zero_github.standin.state import FakeIssue, FakePull, FakeRepo

__all__ = ["FakeIssue", "FakePull", "FakeRepo", "StandIn"]
