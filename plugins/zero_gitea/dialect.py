"""How Gitea's links look, and how `tea`, its API and its MCP tools look in a task's calls."""

from zero_hub.api.forges import ForgeDialect, ForgeLinks

LINKS = ForgeLinks(
    name="gitea",
    pull_paths=("pulls",),
    branch_paths=("commits/branch", "src/branch"),
    anchors={"issuecomment-": "issuecomment-"},
    create_command="tea pulls create",
    qualifiers=("assignee", "author", "is", "label", "mentions", "org", "review-requested", "user"),
)
_TEA = r"tea\s+(?:pulls?|pr|issues?|i)\s+"
_SENDS = r"(?:POST|\s(?:-[dfF]|--data|--json|--field)\b)"
DIALECT = ForgeDialect(
    program="tea",
    item_command=_TEA,
    item_link=r"/{repo}/(?:pulls|issues)/{number}(?![\w#])",
    anchor=r"#(issuecomment-\d+)",
    posts=rf"tea\s+(?:comment|c)\b|{_TEA}(?:approve|lgtm|a|reject|edit|e)\b|tea\s+api\b.*{_SENDS}",
    edits=r"\bPATCH\b",
    posting_tool=r"(?:create|submit|edit)\w*(?:comment|review)|(?:issue|review)_write",
    resolves=r"(?:/pulls/comments/(?=\d+/resolve)|tea\s+\w+\s+resolve\s+)(\d+)\b",
    moves={"close": ("close", "{link}"), "reopen": ("(?:re)?open", "{link}")},
    edit_verb="edit",
    options={
        "--add-labels": "--add-label",
        "--remove-labels": "--remove-label",
        "--add-assignees": "--add-assignee",
    },
    merge_tool=r'(?s)\A\S*(?:merge_pull_request |pull_request_write (?=.*"merge"))'
    r'.*?"index":\s*(\d+)',
    merge_request=rf"(?s)\A(?!.*merge_when_checks_succeed)(?=.*{_SENDS}).*?/pulls/(\d+)/merge\b",
    merge_values=r"-[lmrRsto]|--(?:login|message|repo|remote|style|title|output)",
    merge_later="--auto",
    pull_link=r"https?://[\w.:-]+(?:/[\w.-]+){2,6}/pulls/\d+(?![\w#/]|\.\w)",
    opens=rf"{_TEA}(?:create|c)\b|(?i:create_pull_request)(?!_review)"
    rf'|(?s:pull_request_write .*"create")|(?s:\A(?=.*{_SENDS}).*/pulls(?![\w/?]))',
)
