"""Git's environment. It imports nothing, since the hub reads it before it starts."""

GIT_LOCATION_VARIABLES = frozenset(
    ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
)
"""The variables that point git at another repository. Drop them before you run git in a folder."""
