"""The streams behind `zero feed`."""
