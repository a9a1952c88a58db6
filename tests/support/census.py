"""Counts what the product holds in this process. Unlike a size in bytes, a count has no noise."""

import asyncio
import gc
import sys
import threading
from collections import Counter, deque
from collections.abc import Mapping

_CONTAINERS = (dict, list, set, frozenset, tuple, deque)


def census() -> Counter[str]:
    """The objects of each of our classes, and the entries in each attribute and module variable."""
    gc.collect()
    counts = Counter(threads=threading.active_count())
    owners = [(name, module) for name, module in list(sys.modules.items()) if _ours(name)]
    objects = gc.get_objects()
    kinds = Counter(map(type, objects))
    ours = {kind for kind in kinds if _ours(str(kind.__module__))}
    for kind in ours | {asyncio.Task, asyncio.Future}:
        counts[kind.__qualname__] += kinds[kind]
    owners += [(type(each).__qualname__, each) for each in objects if type(each) in ours]
    for name, owner in owners:
        for attribute, value in list(getattr(owner, "__dict__", {}).items()):
            if not attribute.startswith("__"):
                counts[f"{name}.{attribute}"] += _entries(value)
    return counts


def _ours(module):
    return module.startswith("zero_") and not module.startswith("zero_hub.testing")


def _entries(value, depth=3):
    if not (depth and isinstance(value, _CONTAINERS)):
        return 0
    if isinstance(value, deque) and value.maxlen:  # It fills up, and then grows no more.
        return 0
    inner = list(value.values() if isinstance(value, Mapping) else value)
    return len(inner) + sum(_entries(each, depth - 1) for each in inner)
