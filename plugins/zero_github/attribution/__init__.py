"""How `gh`, GitHub's API and its MCP tools look in a task's tool calls."""

from functools import partial

from zero_github import git_and_gh
from zero_hub.api import Context, Doings, Event, forges

GH = r"gh\s+(?:(?:-R|--repo)[ =]\S+\s+)?(?:pr|issue)\s+"
GITHUB = forges.ForgeDialect(
    program="gh",
    item_command=GH,
    item_link=r"/{repo}/(?:pull|issues)/{number}(?![\w#])",
    anchor=r"#((?:issuecomment-|discussion_r|pullrequestreview-)\d+)",
    posts=rf"{GH}(?:comment|review|edit|close|reopen)\b"
    r"|gh\s+api\b.*\s(?:-[fF]|--(?:raw-field|field|input))",
    edits=r"\bPATCH\b|--edit-last\b",
    posting_tool=r"(?:add|create|submit|reply|update)\w*(?:comment|review)|review_write",
    resolves=r"\bresolveReviewThread\b",
    moves={
        "ready": ("ready", 'pull request {} is marked as "ready for review"'),
        "draft": ("ready", 'pull request {} is converted to "draft"'),
        "close": ("close", "closed (?:pull request|issue) {} "),
        "reopen": ("reopen", "reopened (?:pull request|issue) {} "),
    },
    edit_verb="edit",
    merge_tool=r'(?s)\A\S*merge_pull_request .*?"pull_?[nN]umber":\s*(\d+)',
    merge_request=r"(?s)\A(?=.*(?:\b|-X)PUT\b).*?/pulls/(\d+)/merge\b",
    merge_values=r"-[AbFRt]|--(?:author-email|body|body-file|match-head-commit|repo|subject)",
    merge_later="--auto|--disable-auto",
)


async def made_by(event: Event, doings: Doings, ctx: Context) -> bool | None:
    git = partial(git_and_gh.git, ctx.env, doings.folder)
    return await forges.made_by(event, doings, git, GITHUB)
