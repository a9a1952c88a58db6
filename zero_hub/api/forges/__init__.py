"""What every forge's plugin shares. A plugin reads a pull request; this says what it means.

Everything here is pure. Import it where a topic is read, so that `zero` starts without it.
"""

__all__: list[str] = []
