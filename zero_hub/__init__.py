"""Zero Hub. Every `zero` call imports this file, so it holds nothing but the version."""

__version__ = "0.2.0"
