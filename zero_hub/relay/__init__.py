"""Carries a call between the caller's terminal and a hub.

A call's time is mostly Python's start and imports, so the usual path through this package imports
nothing but `_socket`. Whatever else is needed is imported where it is used.
"""
