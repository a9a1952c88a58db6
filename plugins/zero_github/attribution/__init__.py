"""How `gh`, GitHub's API and its MCP tools look in a task's tool calls."""

from functools import partial

from zero_hub.api import Context, Doings, Event, forges

GH = r"gh\s+(?:(?:-R|--repo)[ =]\S+\s+)?(?:pr|issue)\s+"
_SENDS = r"(?:POST|\s(?:-[dfF]|--data|--json|--field|--raw-field|--input)\b)"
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
    pull_link=r"https?://[\w.:-]+/[\w.-]+/[\w.-]+/pull/\d+(?![\w#/])",
    opens=rf"{GH}(?:create|new)\b|(?i:create[_-]?pull[_-]?request)(?![_-]?(?i:review))"
    rf"|(?s:\A(?=.*{_SENDS}).*/pulls(?![\w/?]))",
)


async def made_by(event: Event, doings: Doings, ctx: Context) -> bool | None:
    git = partial(forges.run_git, ctx.env, doings.folder)
    return await forges.made_by(event, doings, git, GITHUB)
