"""GitHub's comments and reviews in the forge toolkit's terms. Everything here is pure."""

from zero_github.client.models import InlineComment, RestComment, RestIssue, RestReview
from zero_hub.api.forges import DiffPlace, ForgeComment, visible


def comment_key(comment: int, *, inline: bool) -> str:
    return f"discussion_r{comment}" if inline else f"issuecomment-{comment}"


def from_rest(said: RestComment | RestReview) -> ForgeComment:
    text, bot = visible(said.body), said.user is not None and said.user.type == "Bot"
    shared = (said.html_url, said.login, text)
    if isinstance(said, RestReview):
        anchor, commit = f"pullrequestreview-{said.id}", said.commit_id or ""
        at = said.submitted_at.timestamp() if said.submitted_at else 0
        return ForgeComment("review", said.id, anchor, *shared, at, bot, commit, state=said.state)
    anchor = comment_key(said.id, inline=isinstance(said, InlineComment))
    at = said.updated_at.timestamp()
    if not isinstance(said, InlineComment):
        return ForgeComment("comment", said.id, anchor, *shared, at, bot)
    commit, place = said.original_commit_id, _place(said)
    return ForgeComment("inline", said.id, anchor, *shared, at, bot, commit, place, said.root)


def description_of(found: RestIssue) -> ForgeComment:
    """It has no author, since REST does not say who wrote to it last."""
    at, text = found.updated_at.timestamp(), visible(found.body)
    return ForgeComment("description", 0, "description", found.html_url, "", text, at)


def _place(comment: InlineComment) -> DiffPlace:
    if comment.subject_type == "file":  # its `line` is 1, and means nothing
        return DiffPlace(comment.path)
    outdated = comment.line is None
    return DiffPlace(
        comment.path,
        comment.original_line if outdated else comment.line,
        comment.original_start_line if outdated else comment.start_line,
        comment.side == "LEFT",
        (comment.start_side or comment.side) == "LEFT",
        outdated,
        comment.diff_hunk,
    )
