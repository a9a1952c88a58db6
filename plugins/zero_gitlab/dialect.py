"""How GitLab's links look, and how `glab`, its API and MCP tools look in a task's tool calls."""

from zero_hub.api import forges

LINKS = forges.ForgeLinks(
    name="gitlab",
    pull_paths=("-/merge_requests", "merge_requests"),
    issue_paths=("-/issues", "-/work_items", "issues"),
    branch_paths=("-/commits", "-/tree"),
    anchors={"note_": "note_"},
    create_command="glab mr create",
    pull_sign="!",
    pull_ref="refs/merge-requests/",
    nested=True,
    qualifiers="assignee author base draft group head is label mentions review-requested".split(),
    ssh_hosts={"altssh.gitlab.com": "gitlab.com"},
)

_GLAB = r"glab\s+(?:(?:-R|--repo)[ =]\S+\s+)?(?:mr|issue)\s+"
_POST = r"\s(?:-X|--request|--method)[ =]?['\"]?POST\b"
_RESOLVES = (
    rf"(?:{_GLAB}note\s(?:[^\n;|&]*--resolve[ =]|\s*resolve\s+(?:\S+\s+(?=\w{{8}}))?)"
    r'|(?s:\A(?=.*resolved"?\s*[=:]\s*true).*?)(?:/discussions/|"discussion_id":\s*"))'
    r"([0-9a-f]{4,40})\b"
)
DIALECT = forges.ForgeDialect(
    program="glab",
    item_command=_GLAB,
    item_link=r"/{repo}/-/(?:issues|work_items)/{number}(?![\w#])",
    merge_request_link=r"/{repo}/-/merge_requests/{number}(?![\w#])",
    pull_link=r"https?://[\w.:/-]+/-/merge_requests/\d+(?![\w#/])",
    opens=rf"\A\S*create_merge_request |{_GLAB}(?:create|new)\b|\bmerge_request\.create\b"
    rf"|(?s:\A(?=.*(?:{_POST}|\s-[dfF]\s|\s--(?:data|form|field)))).*/merge_requests(?![\w/])",
    anchor=r"#(note_\d+)",
    posts=rf"{_GLAB}(?:note(?!\s+list\b)|comment|update)\b"
    rf"|(?:glab\s+api|curl)\b.*(?:{_POST}|\s(?:-[fF]|--(?:raw-field|field|form|input))\b)",
    edits=r"\bPUT\b",
    posting_tool=r"(?:add|create|reply|update)\w*(?:note|comment|thread|discussion)",
    resolves=_RESOLVES,
    moves={
        "ready": ("update", r"marked as ready\n(?:.*\n)*?\S*{link}"),
        "draft": ("update", r"marked as draft\n(?:.*\n)*?\S*{link}"),
        "close": ("close", r"closed (?:merge request|issue) {}\W+\S*{link}"),
        "reopen": ("reopen", r"reopened (?:merge request|issue) {}\W+\S*{link}"),
    },
    edit_verb="update",
    options={
        **dict.fromkeys(["-l", "--label"], "--add-label"),
        **dict.fromkeys(["-u", "--unlabel"], "--remove-label"),
        **dict.fromkeys(["-a", "--assignee"], "--add-assignee"),
        "--reviewer": "--add-reviewer",
        "--target-branch": "--base",
    },
    merge_tool=r'(?s)\A\S*(?:merge|accept)_merge_request .*?"merge_request_iid":\s*"?(\d+)',
    merge_request=r"(?s)\A(?=.*(?:\b|-X)PUT\b).*?/merge_requests/(\d+)/merge\b",
    merge_values=r"-[mR]|--(?:auto-merge|message|repo|sha|squash-message)",
    merge_later="--when-pipeline-succeeds",
    not_merged=r"Will auto-merge|already been merged",
)
