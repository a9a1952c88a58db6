"""Starting and following 1,000 pull requests, on the hub's moved clock."""

from benchmarks.github import following
from benchmarks.github_quota import first_hour, quiet_one, shares


def run():
    with following(1000) as (hub, github, pulls, task):
        (rest, graphql, _), start = first_hour(hub, github, pulls[::50], 10)
        shares("Starting 1,000 follows, and 20 becoming active", *start)
        shares("  an hour of following them", rest, graphql)
        shares("  both together, as in the first hour", rest + start[0], graphql + start[1])
        quiet_one(hub, task, pulls[1], 180)
