"""How a task's row reads, for both `zero tasks` and the window. It imports no other part."""
