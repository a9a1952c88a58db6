"""Starting and following 1,000 pull requests, on the hub's moved clock."""

from benchmarks.github import following
from benchmarks.github_quota import hourly, quiet_one, shares

SPAN = 1600  # the quiet ones' whole cycle: ten looks, of which one is thorough


def run():
    with following(1000, settle=0) as (hub, github, pulls, task):
        (rest, graphql, _), start = hourly(hub, github, pulls[::50], 20, SPAN)
        shares("Starting 1,000 follows, and their first two looks", *start[:2])
        shares("  an hour of following them, 20 active", rest, graphql)
        shares("  both together, as in the first hour", rest + start[0], graphql + start[1])
        quiet_one(hub, task, pulls[1], 180)
