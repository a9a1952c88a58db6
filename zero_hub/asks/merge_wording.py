"""The words of the card that asks whether to merge a pull request."""

from zero_hub.api import PullStatus, one_line
from zero_hub.api.agents import AskKind, Card


def merge_card(pull: PullStatus, refusal: str = "") -> Card:
    """`refusal` is why an earlier yes to the same commit came to nothing."""
    checks, reviews = pull.checks, pull.reviews
    counts = {
        "passed": checks.passed,
        "failed": checks.failed,
        "pending": checks.pending,
        "skipped": checks.skipped,
    }
    results = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    if checks.failing:
        results += f". Failed, and not required: {one_line(', '.join(checks.failing), 200)}"
    threads = reviews.unresolved_threads
    lines = [
        refusal and f"It was not merged: {refusal}",
        *(f"Earlier, {blocker.text}." for blocker in pull.blockers),
        f"Commit {pull.head[:7]} into {one_line(pull.base_branch, 100)}, "
        f"+{pull.additions:,} -{pull.deletions:,}",
        f"Checks: {results or 'none'}",
        f"Approved by: {one_line(', '.join(reviews.approved), 200) or 'nobody'}",
        f"Unresolved threads: {threads:,}" if threads else "",
        pull.url,
    ]
    title = one_line(f"#{pull.number} {pull.title}", 120)
    return Card(AskKind.MERGE, "Merge it?", title, "\n".join(filter(None, lines)))
