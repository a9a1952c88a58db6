"""How a pull request stands: its state, its checks and its verdict, and the events for each."""
